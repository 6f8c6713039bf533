/* Keeps domains, labels and categories in the one table of names. */
#include "runtime/record/names/labels.h"

#include "runtime/os/memory.h"

/* The top byte of a key's number. A run-time name's is 0, and the rest of its number is the label of its call site. */
enum key_kind { DOMAIN = 1, PLACE, LABEL, CATEGORY };

enum { PAGE_LABELS = 4096, MOST_RUN_TIME_NAMES = 32768, MOST_RUN_TIME_BYTES = 4 << 20 };

struct named_category {
    struct lapse_name name;
    const struct lapse_definition *latest;
};

static struct lapse_definition *first_definition;
static const struct lapse_name *domain_names[LAPSE_MAX_DOMAINS];
static struct lapse_definition **label_pages[LAPSE_MAX_LABELS / PAGE_LABELS];
static atomic_uint label_count = LAPSE_KEY_INLINE + 1;
static atomic_bool is_run_time_budget_spent;

static struct lapse_name_key key_of(enum key_kind kind, uint64_t number, const char *text, size_t bytes)
{
    return name_key((uint64_t)kind << 56 | number, text, bytes < LAPSE_MAX_TEXT_BYTES ? bytes : LAPSE_MAX_TEXT_BYTES);
}

static struct lapse_name_key key_of_place(const struct lapse_place *place)
{
    uint64_t number = (uint64_t)(place->level & 0xFF) << 48 | (uint64_t)(place->domain & 0xFFFF) << 32 | place->line;
    return key_of(PLACE, number, place->file, place->file_bytes);
}

static uint32_t find_value(struct lapse_name_key key)
{
    const struct lapse_name *found = name_find(&key);
    return found ? found->value : 0;
}

struct lapse_definition *lapse_label_definition(uint32_t label)
{
    uint32_t id = label & LAPSE_LABEL_ID;
    /* Acquire, paired with the increment in add_label(): whoever counts a label sees its page. */
    bool exists = id > LAPSE_KEY_INLINE && id < atomic_load_explicit(&label_count, memory_order_acquire);
    return exists ? label_pages[id / PAGE_LABELS][id % PAGE_LABELS] : NULL;
}

uint32_t lapse_domain_find(const char *name, size_t bytes)
{
    return find_value(key_of(DOMAIN, 0, name, bytes));
}

uint32_t lapse_label_find(const struct lapse_place *place, const char *name, size_t bytes)
{
    uint32_t place_number = find_value(key_of_place(place));
    return place_number ? find_value(key_of(LABEL, place_number, name, bytes)) : 0;
}

bool lapse_labels_accept_run_time(size_t bytes)
{
    return bytes <= LAPSE_MAX_INTERNED_BYTES && !is_run_time_budget_spent;
}

const char *lapse_domain_text(uint32_t domain)
{
    const struct lapse_name *named = domain < LAPSE_MAX_DOMAINS ? domain_names[domain] : NULL;
    return named ? named->key.text : "";
}

static uint32_t selection_of(uint32_t domain, const char *name, size_t bytes)
{
    return lapse_selection_bits(lapse_domain_text(domain), name, bytes);
}

uint32_t lapse_label_select(uint32_t site, const char *name, size_t bytes)
{
    const struct lapse_definition *definition = lapse_label_definition(site);
    return definition ? (site & LAPSE_LABEL_ID) | selection_of(definition->place.domain, name, bytes) : site;
}

const struct lapse_definition *lapse_definitions(void)
{
    return first_definition;
}

/* The definition joins the list by a single store, so a fork at any moment leaves the child a sound one. */
static struct lapse_definition *add_definition(const struct lapse_name_key *key, enum lapse_entry_type type,
                                               uint32_t value, struct lapse_place place)
{
    static struct lapse_definition **end = &first_definition;
    struct lapse_definition *definition = lapse_name_make(key, sizeof *definition);
    if (!definition)
        return NULL;
    definition->name.value = value;
    definition->type = type;
    definition->place = place;
    while (*end)
        end = &(*end)->next;
    __atomic_store_n(end, definition, __ATOMIC_RELEASE);
    return definition;
}

struct lapse_definition *lapse_domain_add(const char *name, size_t bytes)
{
    static uint32_t count = 1;
    if (count == LAPSE_MAX_DOMAINS)
        return NULL;
    struct lapse_name_key key = key_of(DOMAIN, 0, name, bytes);
    struct lapse_definition *domain = add_definition(&key, LAPSE_ENTRY_DOMAIN, count++, (struct lapse_place){ 0 });
    if (domain)
        domain_names[domain->name.value] = &domain->name;
    return domain;
}

static struct lapse_definition *add_label(const struct lapse_name_key *key, struct lapse_place place)
{
    uint32_t id = label_count;
    struct lapse_definition ***page = id < LAPSE_MAX_LABELS ? &label_pages[id / PAGE_LABELS] : NULL;
    if (!page || (!*page && !(*page = lapse_os_keep(PAGE_LABELS * sizeof(void *)))))
        return NULL;
    lapse_selection_read();
    label_count++;
    uint32_t label = id | selection_of(place.domain, key->text, key->bytes);
    return (*page)[id % PAGE_LABELS] = add_definition(key, LAPSE_ENTRY_LABEL, label, place);
}

struct lapse_definition *lapse_label_add(const struct lapse_place *place, const char *name, size_t bytes)
{
    static uint32_t place_count;
    struct lapse_name_key key = key_of_place(place);
    struct lapse_name *known = name_find(&key);
    if (!known && (known = lapse_name_make(&key, sizeof *known))) {
        known->value = ++place_count;
        lapse_name_publish(known);
    }
    if (!known)
        return NULL;
    key = key_of(LABEL, known->value, name, bytes);
    return add_label(
        &key, (struct lapse_place){ place->domain, place->line, place->level, known->key.text, known->key.bytes });
}

struct lapse_definition *lapse_label_add_run_time(uint32_t site, const char *name, size_t bytes)
{
    static size_t spent_names, spent_bytes;
    spent_bytes += bytes;
    is_run_time_budget_spent = ++spent_names >= MOST_RUN_TIME_NAMES || spent_bytes >= MOST_RUN_TIME_BYTES;
    const struct lapse_definition *definition = lapse_label_definition(site);
    struct lapse_name_key key = name_key(site, name, bytes);
    return add_label(&key, definition ? definition->place : (struct lapse_place){ 0 });
}

void lapse_category_name(uint32_t domain, uint32_t number, const char *name, size_t bytes)
{
    struct lapse_name_key key = key_of(CATEGORY, (uint64_t)domain << 32 | number, "", 0);
    struct named_category *category = (struct named_category *)name_find(&key);
    if (!category && (category = lapse_name_make(&key, sizeof *category)))
        lapse_name_publish(&category->name);
    key = key_of(CATEGORY, 0, name, bytes);
    if (category && !(category->latest && name_is(&category->latest->name, &key)))
        category->latest = add_definition(&key, LAPSE_ENTRY_CATEGORY, number, (struct lapse_place){ .domain = domain });
}
