/* Makes domains, labels and categories, once for each content. */
#include "runtime/record/labels.h"

#include "runtime/os/memory.h"
#include "runtime/record/definitions.h"
#include "runtime/record/selection.h"

/* The top byte of a key's number. Run-time names have none, and their site's label for a number. */
enum kind { DOMAIN = 1, SITE, LABEL, CATEGORY };

enum { PAGE_LABELS = 4096, MOST_RUN_TIME_NAMES = 32768, MOST_RUN_TIME_BYTES = 4 << 20 };

struct category {
    struct lapse_name name;
    const struct lapse_definition *latest;
};

static struct lapse_definition **label_pages[LAPSE_MAX_LABELS / PAGE_LABELS];
static atomic_uint label_count = LAPSE_KEY_INLINE + 1;
static atomic_bool has_too_many_run_time_names;

static struct lapse_definition *first_definition;

const struct lapse_definition *lapse_definitions(void)
{
    return first_definition;
}

struct lapse_definition *lapse_label_definition(lapse_label label)
{
    uint32_t id = label & LAPSE_LABEL_ID;
    /* Acquire, paired with the increment in add_label(). */
    bool exists = id > LAPSE_KEY_INLINE && id < atomic_load_explicit(&label_count, memory_order_acquire);
    return exists ? label_pages[id / PAGE_LABELS][id % PAGE_LABELS] : NULL;
}

const char *lapse_record_label_name(lapse_label label)
{
    const struct lapse_definition *definition = lapse_label_definition(label);
    return definition ? definition->name.key.text : "";
}

static struct lapse_name_key key_of(enum kind kind, uint64_t number, const char *text, size_t bytes)
{
    return name_key((uint64_t)kind << 56 | number, text, bytes < LAPSE_MAX_TEXT_BYTES ? bytes : LAPSE_MAX_TEXT_BYTES);
}

static void define(struct lapse_definition *definition)
{
    static struct lapse_definition **end = &first_definition;
    while (*end)
        end = &(*end)->next;
    __atomic_store_n(end, definition, __ATOMIC_RELEASE);
    if (lapse_recorder.stream)
        lapse_stream_define_names(lapse_recorder.stream);
}

static const struct lapse_name *domain_names[LAPSE_MAX_DOMAINS];

static lapse_label selection_of(uint32_t domain, const char *name, size_t bytes)
{
    const struct lapse_name *named = domain < LAPSE_MAX_DOMAINS ? domain_names[domain] : NULL;
    return lapse_selection_bits(named ? named->key.text : "", name, bytes);
}

static struct lapse_name *add_domain(const struct lapse_name_key *key)
{
    static uint32_t count = 1;
    struct lapse_definition *domain = count < LAPSE_MAX_DOMAINS ? lapse_name_make(key, sizeof *domain) : NULL;
    if (!domain)
        return NULL;
    domain->type = LAPSE_ENTRY_DOMAIN;
    domain->name.value = count++;
    domain_names[domain->name.value] = &domain->name;
    define(domain);
    lapse_name_publish(&domain->name);
    return &domain->name;
}

uint32_t lapse_record_domain(const char *name, size_t name_bytes)
{
    if (!name_bytes)
        return 0;
    struct lapse_name_key key = key_of(DOMAIN, 0, name, name_bytes);
    const struct lapse_name *found = name_find(&key);
    struct lapse_os_shield shield;
    if (!found && lapse_state_lock(&shield)) {
        if (!(found = name_find(&key)))
            found = add_domain(&key);
        lapse_state_unlock(&shield);
    }
    if (!found)
        lapse_record_mistake(LAPSE_MISTAKE_CUT_TO_LIMIT);
    return found ? found->value : 0;
}

static struct lapse_name *add_label(const struct lapse_name_key *key, const struct lapse_definition *site)
{
    uint32_t id = label_count;
    if (id == LAPSE_MAX_LABELS)
        return NULL;
    struct lapse_definition ***page = &label_pages[id / PAGE_LABELS];
    if (!*page)
        *page = lapse_os_keep(PAGE_LABELS * sizeof(void *));
    struct lapse_definition *label = *page ? lapse_name_make(key, sizeof *label) : NULL;
    if (!label)
        return NULL;
    lapse_selection_read();
    label->name.value = id | selection_of(site->domain, key->text, key->bytes);
    label->type = LAPSE_ENTRY_LABEL;
    label->domain = site->domain;
    label->file = site->file;
    label->line = site->line;
    label->level = site->level;
    (*page)[id % PAGE_LABELS] = label;
    label_count++;
    define(label);
    lapse_name_publish(&label->name);
    return &label->name;
}

static struct lapse_name *add_site(const struct lapse_name_key *key)
{
    static uint32_t count;
    struct lapse_name *site = lapse_name_make(key, sizeof *site);
    if (site) {
        site->value = ++count;
        lapse_name_publish(site);
    }
    return site;
}

static const struct lapse_name *find_label(const struct lapse_name_key *site_key, struct lapse_definition *site,
                                           const char *name, size_t name_bytes, bool may_add)
{
    site->file = name_find(site_key);
    if (!site->file && may_add)
        site->file = add_site(site_key);
    if (!site->file)
        return NULL;
    struct lapse_name_key key = key_of(LABEL, site->file->value, name, name_bytes);
    const struct lapse_name *found = name_find(&key);
    return !found && may_add ? add_label(&key, site) : found;
}

lapse_label lapse_record_label(uint32_t domain, const char *name, size_t name_bytes, const char *file, uint32_t line,
                               uint32_t level)
{
    uint64_t place = (uint64_t)(level & 0xFF) << 48 | (uint64_t)(domain & 0xFFFF) << 32 | line;
    struct lapse_name_key site_key = key_of(SITE, place, file, file ? strlen(file) : 0);
    struct lapse_definition site = { .domain = domain, .line = line, .level = level };
    const struct lapse_name *found = find_label(&site_key, &site, name, name_bytes, false);
    struct lapse_os_shield shield;
    if (!found && lapse_state_lock(&shield)) {
        found = find_label(&site_key, &site, name, name_bytes, true);
        lapse_state_unlock(&shield);
        if (name_bytes > LAPSE_MAX_TEXT_BYTES)
            lapse_record_mistake(LAPSE_MISTAKE_CUT_TO_LIMIT);
    }
    return found ? found->value : 0;
}

static const struct lapse_name *add_run_time_name(const struct lapse_name_key *key, lapse_label site)
{
    static const struct lapse_definition nowhere;
    static size_t count, bytes;
    const struct lapse_definition *place = lapse_label_definition(site);
    bytes += key->bytes;
    has_too_many_run_time_names = ++count >= MOST_RUN_TIME_NAMES || bytes >= MOST_RUN_TIME_BYTES;
    return add_label(key, place ? place : &nowhere);
}

lapse_label lapse_label_rename(lapse_label site, const char *name, size_t bytes)
{
    lapse_label label = label_find_renamed(site, name, bytes);
    struct lapse_os_shield shield;
    if (label || bytes > LAPSE_MAX_INTERNED_BYTES || has_too_many_run_time_names || !lapse_state_lock(&shield))
        return label;
    struct lapse_name_key key = name_key(site, name, bytes);
    const struct lapse_name *found = name_find(&key);
    if (!found)
        found = add_run_time_name(&key, site);
    lapse_state_unlock(&shield);
    return found ? found->value : 0;
}

lapse_label lapse_label_select(lapse_label site, const char *name, size_t bytes)
{
    const struct lapse_definition *place = lapse_label_definition(site);
    return place ? (site & LAPSE_LABEL_ID) | selection_of(place->domain, name, bytes) : site;
}

static void name_category(uint32_t domain, uint32_t number, const struct lapse_name_key *name)
{
    struct lapse_name_key key = key_of(CATEGORY, (uint64_t)domain << 32 | number, "", 0);
    struct category *category = (struct category *)name_find(&key);
    if (!category && (category = lapse_name_make(&key, sizeof *category)))
        lapse_name_publish(&category->name);
    if (!category || (category->latest && name_is(&category->latest->name, name)))
        return;
    struct lapse_definition *definition = lapse_name_make(name, sizeof *definition);
    if (!definition)
        return;
    definition->type = LAPSE_ENTRY_CATEGORY;
    definition->domain = domain;
    definition->name.value = number;
    define(definition);
    category->latest = definition;
}

void lapse_record_category(uint32_t domain, uint32_t number, const char *name, size_t name_bytes)
{
    struct lapse_name_key key = key_of(CATEGORY, 0, name, name_bytes);
    struct lapse_os_shield shield;
    if (lapse_state_lock(&shield)) {
        name_category(domain, number, &key);
        lapse_state_unlock(&shield);
    }
}
