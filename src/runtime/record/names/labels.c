/* Keeps domains, labels and categories in the one table of names. */
#include "runtime/record/names/labels.h"

#include "runtime/os/memory.h"

/* The top byte of a key's number. A run-time name's is 0, and the rest of its number is the label of its call site. */
enum key_kind { DOMAIN = 1, PLACE, LABEL, CATEGORY };

enum { PAGE_LABELS = 4096, BUDGET_BYTES_A_NAME = 128, LEAST_ROOM_BITS = 6, MOST_ROOM_BITS = 17 };
_Static_assert(LAPSE_MAX_TEXT_BYTES < 1 << MOST_ROOM_BITS, "a lent label can hold any name");

struct named_category {
    struct lapse_name name;
    const struct lapse_definition *latest;
};

const struct lapse_patterns *_Atomic lapse_opted_out_names;
atomic_uint lapse_ignored_bits = LAPSE_LABEL_EXCLUDED | LAPSE_LABEL_OPTED_OUT;

static struct lapse_definition *first_definition;
static const struct lapse_name *domain_names[LAPSE_MAX_DOMAINS];
static struct lapse_definition **label_pages[LAPSE_MAX_LABELS / PAGE_LABELS];
static atomic_uint label_count = LAPSE_KEY_INLINE + 1;
static struct lapse_definition *free_labels[MOST_ROOM_BITS + 1];

static struct {
    size_t most_names;
    size_t names;
    size_t bytes;
    atomic_bool is_spent;
} budgets[] = {
    [LAPSE_BUDGET_RUN_TIME] = { .most_names = 32768 },
    [LAPSE_BUDGET_COUNTERS] = { .most_names = 65536 },
    [LAPSE_BUDGET_SITELESS] = { .most_names = 32768 },
    [LAPSE_BUDGET_CATEGORIES] = { .most_names = 32768 },
};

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

bool lapse_budget_is_spent(enum lapse_budget budget)
{
    return budgets[budget].is_spent;
}

void lapse_budget_spend(enum lapse_budget budget, size_t bytes)
{
    size_t most_names = budgets[budget].most_names;
    budgets[budget].names++;
    budgets[budget].bytes += bytes;
    if (budgets[budget].names >= most_names || budgets[budget].bytes >= most_names * BUDGET_BYTES_A_NAME)
        budgets[budget].is_spent = true;
}

const char *lapse_domain_text(uint32_t domain)
{
    const struct lapse_name *named = domain < LAPSE_MAX_DOMAINS ? domain_names[domain] : NULL;
    return named ? named->key.text : "";
}

/* `opted_out_bit` is what to add if the recording's options leave the name out. */
static uint32_t selection_of(uint32_t domain, const char *name, size_t bytes, uint32_t opted_out_bit)
{
    const char *domain_text = lapse_domain_text(domain);
    return lapse_selection_bits(domain_text, name, bytes) |
           (lapse_patterns_match(lapse_opted_out_names, domain_text, name, bytes) ? opted_out_bit : 0);
}

static void select_label(struct lapse_definition *label)
{
    const struct lapse_name_key *key = &label->name.key;
    label->name.value |= selection_of(label->place.domain, key->text, key->bytes, LAPSE_LABEL_OPTED_OUT);
    label->is_opted_out = label->name.value & LAPSE_LABEL_OPTED_OUT;
}

bool lapse_labels_opt_out(const struct lapse_patterns *names)
{
    static bool are_bits_enough = true;
    if (names == lapse_opted_out_names)
        return are_bits_enough;
    lapse_opted_out_names = names;
    uint32_t ignored_bits = LAPSE_LABEL_EXCLUDED | LAPSE_LABEL_OPTED_OUT;
    are_bits_enough = true;
    for (uint32_t id = 0; id < label_count; id++) {
        struct lapse_definition *label = lapse_label_definition(id);
        if (!label)
            continue;
        const struct lapse_name_key *key = &label->name.key;
        label->is_opted_out =
            lapse_patterns_match(names, lapse_domain_text(label->place.domain), key->text, key->bytes);
        if (label->is_opted_out)
            are_bits_enough &= !label_is_plain(label->name.value);
        else if (label->name.value & LAPSE_LABEL_OPTED_OUT)
            ignored_bits = LAPSE_LABEL_EXCLUDED;
    }
    lapse_ignored_bits = ignored_bits;
    return are_bits_enough;
}

uint32_t lapse_label_select(uint32_t site, const char *name, size_t bytes)
{
    const struct lapse_definition *definition = lapse_label_definition(site);
    return definition
               ? (site & LAPSE_LABEL_ID) | selection_of(definition->place.domain, name, bytes, LAPSE_LABEL_EXCLUDED)
               : site;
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

/* Takes the next id, and returns where its definition goes; or NULL at a limit. */
static struct lapse_definition **take_id(uint32_t *id)
{
    *id = label_count;
    struct lapse_definition ***page = *id < LAPSE_MAX_LABELS ? &label_pages[*id / PAGE_LABELS] : NULL;
    if (!page || (!*page && !(*page = lapse_os_keep(PAGE_LABELS * sizeof(void *)))))
        return NULL;
    lapse_selection_read();
    label_count++;
    return &(*page)[*id % PAGE_LABELS];
}

static struct lapse_definition *add_label(const struct lapse_name_key *key, struct lapse_place place)
{
    uint32_t id;
    struct lapse_definition **home = take_id(&id);
    if (!home || !(*home = add_definition(key, LAPSE_ENTRY_LABEL, id, place)))
        return NULL;
    select_label(*home);
    return *home;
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
    if (!place->file_bytes)
        lapse_budget_spend(LAPSE_BUDGET_SITELESS, key.bytes);
    return add_label(
        &key, (struct lapse_place){ place->domain, place->line, place->level, known->key.text, known->key.bytes });
}

struct lapse_definition *lapse_label_add_run_time(uint32_t site, const char *name, size_t bytes)
{
    const struct lapse_definition *definition = lapse_label_definition(site);
    struct lapse_name_key key = name_key(site, name, bytes);
    return add_label(&key, definition ? definition->place : (struct lapse_place){ 0 });
}

/* Fills in all but the key. */
static void make_travel(struct lapse_definition *definition, uint32_t id, uint32_t unnamed)
{
    definition->type = LAPSE_ENTRY_LABEL;
    definition->place = lapse_label_definition(unnamed)->place;
    definition->unnamed = unnamed;
    definition->name.value = LAPSE_LABEL_TRAVELS | id;
    select_label(definition);
}

struct lapse_definition *lapse_label_add_travelling(uint32_t unnamed, const char *name, size_t bytes)
{
    uint32_t id, place_number = find_value(key_of_place(&lapse_label_definition(unnamed)->place));
    struct lapse_name_key key = key_of(LABEL, place_number, name, bytes);
    struct lapse_definition **home = take_id(&id);
    if (!home || !(*home = lapse_name_make(&key, sizeof **home)))
        return NULL;
    make_travel(*home, id, unnamed);
    return *home;
}

static struct lapse_definition *take_free_label(uint8_t room_bits)
{
    struct lapse_definition *lent = free_labels[room_bits];
    if (lent) {
        free_labels[room_bits] = lent->next;
        return lent;
    }
    uint32_t id;
    struct lapse_definition **home = take_id(&id);
    if (!home || !(lent = lapse_os_keep(sizeof *lent + ((size_t)1 << room_bits))))
        return NULL;
    lent->name.value = id;
    lent->room_bits = room_bits;
    return *home = lent;
}

uint32_t lapse_label_lend(uint32_t unnamed, const char *name, size_t bytes)
{
    struct lapse_name_key key = key_of(LABEL, 0, name, bytes);
    uint8_t room_bits = LEAST_ROOM_BITS;
    while (key.bytes >> room_bits)
        room_bits++;
    struct lapse_definition *lent = take_free_label(room_bits);
    if (!lent)
        return 0;
    char *text = memcpy(lent + 1, name, key.bytes);
    text[key.bytes] = '\0';
    key.text = text;
    lent->name.key = key;
    make_travel(lent, lent->name.value & LAPSE_LABEL_ID, unnamed);
    return lent->name.value;
}

void lapse_label_take_back(struct lapse_definition *lent)
{
    lent->next = free_labels[lent->room_bits];
    __atomic_store_n(&free_labels[lent->room_bits], lent, __ATOMIC_RELEASE);
}

static struct lapse_name_key key_of_category(uint32_t domain, uint32_t number)
{
    return key_of(CATEGORY, (uint64_t)domain << 32 | number, "", 0);
}

bool lapse_category_is_named(uint32_t domain, uint32_t number, const char *name, size_t bytes)
{
    struct lapse_name_key key = key_of_category(domain, number), text = key_of(CATEGORY, 0, name, bytes);
    const struct named_category *category = (struct named_category *)name_find(&key);
    return category && category->latest && name_is(&category->latest->name, &text);
}

void lapse_category_add(uint32_t domain, uint32_t number, const char *name, size_t bytes)
{
    struct lapse_name_key key = key_of_category(domain, number);
    struct named_category *category = (struct named_category *)name_find(&key);
    if (!category && (category = lapse_name_make(&key, sizeof *category)))
        lapse_name_publish(&category->name);
    key = key_of(CATEGORY, 0, name, bytes);
    lapse_budget_spend(LAPSE_BUDGET_CATEGORIES, key.bytes);
    if (category)
        category->latest = add_definition(&key, LAPSE_ENTRY_CATEGORY, number, (struct lapse_place){ .domain = domain });
}
