/* Domains and labels. Entries are only added, so finding one takes no lock; adding one takes the cache lock, and
 * inside that the critical section. */
#include "runtime/annotate/cache.h"
#include "runtime/embedded/buffer.h"
#include "runtime/os/memory.h"

enum { BUCKETS = 64, ALIGNMENT = 16 };

/* Domains share the table with labels, under a domain number that none has. */
#define NAMES_A_DOMAIN UINT32_MAX

/* All that tells two entries apart but the name. A file is known by its hash, as its text is never needed again. */
struct identity {
    uint32_t domain;
    uint32_t file_hash;
    uint32_t line;
    uint32_t level;
    size_t name_bytes;
};

struct entry {
    const struct entry *next;
    struct identity identity;
    uint32_t id;
    char name[];
};

static const struct entry *buckets[BUCKETS];
static uint32_t last_domain;
static bool is_spinning;

static struct lapse_embedded *const state = &lapse_embedded;

static uint32_t lock(void)
{
    if (state->port.cache_lock)
        return state->port.cache_lock();
    /* Acquire, paired with the release in unlock(). */
    while (__atomic_test_and_set(&is_spinning, __ATOMIC_ACQUIRE))
        continue;
    return 0;
}

static void unlock(uint32_t locked)
{
    if (state->port.cache_unlock)
        state->port.cache_unlock(locked);
    else
        __atomic_clear(&is_spinning, __ATOMIC_RELEASE);
}

/* Zeroed and aligned, whatever the port's allocator gives. The lock is held. */
static void *allocate(size_t bytes, size_t alignment)
{
    uint8_t *memory = state->port.allocate ? state->port.allocate(bytes + alignment - 1) : NULL;
    return memory ? __builtin_memset(memory + -(uintptr_t)memory % alignment, 0, bytes) : NULL;
}

void *lapse_os_keep(size_t bytes)
{
    uint32_t locked = lock();
    void *memory = allocate(bytes, ALIGNMENT);
    unlock(locked);
    return memory;
}

/* Only the table of handles asks for this, and gives it back only after losing a race to grow. */
void *lapse_os_map(size_t bytes)
{
    return lapse_os_keep(bytes);
}

void lapse_os_unmap(void *pages, size_t bytes)
{
    (void)pages;
    (void)bytes;
}

static uint32_t find(const struct entry *const *bucket, const struct identity *identity, const char *name)
{
    /* Acquire, paired with the release in intern(): whoever sees an entry sees all of it. */
    for (const struct entry *entry = __atomic_load_n(bucket, __ATOMIC_ACQUIRE); entry; entry = entry->next) {
        if (!__builtin_memcmp(&entry->identity, identity, sizeof *identity) &&
            !__builtin_memcmp(entry->name, name, identity->name_bytes))
            return entry->id;
    }
    return 0;
}

/* Adds an entry of one or two numbers and a name to the trace. */
static bool define(enum lapse_entry_type type, const uint32_t *numbers, size_t count, const char *name, size_t bytes)
{
    if (!lapse_embedded_enter(0))
        return false;
    bytes = lapse_embedded_fit(name, bytes);
    bool has_room = lapse_buffer_open_entry(type, 5 * (count + 1) + bytes);
    if (has_room) {
        for (size_t i = 0; i < count; i++)
            lapse_buffer_put_word(numbers[i]);
        lapse_buffer_put_text(name, bytes);
        lapse_buffer_close_entry();
    }
    lapse_embedded_leave();
    return has_room;
}

static uint32_t define_domain(const char *name, size_t name_bytes)
{
    return define(LAPSE_ENTRY_DOMAIN, &(uint32_t){ last_domain + 1 }, 1, name, name_bytes) ? ++last_domain : 0;
}

/* Memory can't be given back, so an entry whose definition failed waits here for the next that it is large enough for.
 */
static struct entry *new_entry(size_t name_bytes, struct entry **spare)
{
    struct entry *entry = *spare;
    if (entry && entry->identity.name_bytes >= name_bytes) {
        *spare = NULL;
        return entry;
    }
    return allocate(sizeof *entry + name_bytes + 1, _Alignof(struct entry));
}

static uint32_t intern(const struct identity *identity, const char *name, const char *file)
{
    static struct entry *spare;
    name = name ? name : "";
    const struct entry **bucket = &buckets[(lapse_cache_hash(name, identity->name_bytes) + identity->line) % BUCKETS];
    uint32_t id = find(bucket, identity, name);
    if (id)
        return id;

    uint32_t locked = lock();
    id = find(bucket, identity, name);
    struct entry *entry = id ? NULL : new_entry(identity->name_bytes, &spare);
    if (entry) {
        id = identity->domain == NAMES_A_DOMAIN ? define_domain(name, identity->name_bytes)
                                                : lapse_embedded_label(identity->domain, name, identity->name_bytes,
                                                                       file, identity->line, identity->level);
        *entry = (struct entry){ .next = *bucket, .identity = *identity, .id = id };
        *lapse_put_bytes((uint8_t *)entry->name, name, identity->name_bytes) = 0;
        if (id)
            __atomic_store_n(bucket, entry, __ATOMIC_RELEASE);
        else
            spare = entry;
    }
    unlock(locked);
    return id;
}

uint32_t lapse_record_domain(const char *name, size_t name_bytes)
{
    struct identity identity = { .domain = NAMES_A_DOMAIN, .name_bytes = name_bytes };
    return name_bytes ? intern(&identity, name, NULL) : 0;
}

lapse_label lapse_record_label(uint32_t domain, const char *name, size_t name_bytes, const char *file, uint32_t line,
                               uint32_t level)
{
    struct identity identity = { .domain = domain, .line = line, .level = level, .name_bytes = name_bytes };
    if (file)
        identity.file_hash = lapse_cache_hash(file, __builtin_strlen(file));
    return intern(&identity, name, file);
}

const char *lapse_record_label_name(lapse_label label)
{
    for (size_t i = 0; i < BUCKETS; i++) {
        for (const struct entry *entry = __atomic_load_n(&buckets[i], __ATOMIC_ACQUIRE); entry; entry = entry->next)
            if (entry->id == label && entry->identity.domain != NAMES_A_DOMAIN)
                return entry->name;
    }
    return "";
}

void lapse_record_category(uint32_t domain, uint32_t number, const char *name, size_t name_bytes)
{
    define(LAPSE_ENTRY_CATEGORY, (uint32_t[]){ domain, number }, 2, name, name_bytes);
}
