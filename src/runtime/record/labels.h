/* Domains, labels and categories: what a stream defines before its events use it. */
#ifndef LAPSE_RECORD_LABELS_H
#define LAPSE_RECORD_LABELS_H

#include "runtime/record/events.h"
#include "runtime/record/names.h"

/* A label is an id, and what the selection says of it. */
#define LAPSE_LABEL_ID (LAPSE_MAX_LABELS - 1U)
#define LAPSE_LABEL_EXCLUDED (1U << 30)
#define LAPSE_LABEL_TRIGGER (1U << 31)

enum { LAPSE_MAX_DOMAINS = 1 << 14, LAPSE_MAX_INTERNED_BYTES = 1024 };

struct lapse_definition {
    struct lapse_name name; /* its value is the domain's id, the label, or the category's number */
    enum lapse_entry_type type;
    uint32_t domain;
    uint32_t line;
    uint32_t level;
    const struct lapse_name *file;
    struct lapse_definition *next; /* in the order of making */
    _Atomic uint64_t set_ticks;    /* of the counter with this name, if this is its label with no site */
};

/* The first of all definitions. It needs the lock. */
const struct lapse_definition *lapse_definitions(void);

/* NULL for a label that was never made. */
struct lapse_definition *lapse_label_definition(lapse_label label);

/* Whether an event can use it as it is. */
LAPSE_INLINE bool label_is_plain(lapse_label label)
{
    return label - 1 < LAPSE_LABEL_ID;
}

LAPSE_INLINE bool label_is_short(lapse_label label)
{
    return label - 1 < LAPSE_SHORT_LABELS - 1;
}

/* The label for a run-time name at `site`, or for a field's key with site 0; or 0 if there is none yet. */
LAPSE_INLINE lapse_label label_find_renamed(lapse_label site, const char *name, size_t bytes)
{
    if (LAPSE_UNLIKELY(bytes > LAPSE_MAX_INTERNED_BYTES))
        return 0;
    struct lapse_name_key key = name_key(site, name, bytes);
    const struct lapse_name *found = name_find(&key);
    return found ? found->value : 0;
}

/* The same, with no loop and so with few registers. It also returns 0 for a long name, or one that has a rival for
 * its place in the table. */
LAPSE_INLINE lapse_label label_glance(lapse_label site, const char *name, size_t bytes)
{
    const struct lapse_name_table *table = atomic_load_explicit(&lapse_names, memory_order_acquire);
    if (LAPSE_UNLIKELY(bytes > 16 || !site || !name || !table))
        return 0;
    struct lapse_name_key key = name_key(site, name, bytes);
    const struct lapse_name *found =
        atomic_load_explicit(&table->slots[name_first_slot(table, &key)], memory_order_acquire);
    return LAPSE_LIKELY(found) && LAPSE_LIKELY(name_is(found, &key)) ? found->value : 0;
}

/* As label_find_renamed(), but makes it. Returns 0 once the program has used too many, and then the name travels with
 * its event. */
lapse_label lapse_label_rename(lapse_label site, const char *name, size_t bytes);

/* `site`, with what the selection says of a name that travels with its event. */
lapse_label lapse_label_select(lapse_label site, const char *name, size_t bytes);

#endif
