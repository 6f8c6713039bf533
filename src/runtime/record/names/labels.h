/* Domains, labels and categories: what a stream must define before its events use it. Each is made once for each
 * content, and lasts as long as the process. events/names.c makes them for callers, and has the stream define them. */
#ifndef LAPSE_RECORD_NAMES_LABELS_H
#define LAPSE_RECORD_NAMES_LABELS_H

#include "format/records.h"
#include "runtime/record/names/selection.h"
#include "runtime/record/names/table.h"

/* A label is an id, under the bits of names/selection.h. */
#define LAPSE_LABEL_ID (LAPSE_MAX_LABELS - 1U)

/* A label with this bit is defined in no stream, so its name must travel with each event that uses it. */
#define LAPSE_LABEL_TRAVELS (1U << 31)

enum { LAPSE_MAX_DOMAINS = 1 << 14, LAPSE_MAX_INTERNED_BYTES = 1024 };

/* Where a name is used. */
struct lapse_place {
    uint32_t domain;
    uint32_t line;
    uint32_t level;
    const char *file;
    size_t file_bytes;
};

struct lapse_definition {
    struct lapse_name name; /* its value is the domain's id, the label, or the category's number */
    enum lapse_entry_type type;
    struct lapse_place place;
    uint32_t unnamed;                      /* if its name travels: the label that has the same place and no name */
    uint8_t room_bits;                     /* if it is lent: its text has room for 2^this bytes. Otherwise 0 */
    atomic_bool is_opted_out;              /* the recording's options leave this label out */
    struct lapse_definition *next;         /* in the order of making; or for a label that was lent, the next free one */
    struct lapse_counter *_Atomic counter; /* the one with this name, if this is its label with no call site */
};

/* Whether an event can use the label as it is: it exists, and the selection has nothing to say of it. */
LAPSE_INLINE bool label_is_plain(uint32_t label)
{
    return label - 1 < LAPSE_LABEL_ID;
}

/* Whether a label is *short*: it is plain, and fits a short record. That never changes, so a call site need ask only
 * once. */
LAPSE_INLINE bool label_is_short(uint32_t label)
{
    return label - 1 < LAPSE_SHORT_LABELS - 1;
}

/* lapse_labels_opt_out() sets these: to its patterns, and to the bits that surely mean that a label is left out. */
extern LAPSE_HIDDEN const struct lapse_patterns *_Atomic lapse_opted_out_names;
extern LAPSE_HIDDEN atomic_uint lapse_ignored_bits;

/* Finding takes no lock. Each of these returns NULL or 0 for what has not been made. */

struct lapse_definition *lapse_label_definition(uint32_t label);
uint32_t lapse_domain_find(const char *name, size_t bytes);
uint32_t lapse_label_find(const struct lapse_place *place, const char *name, size_t bytes);

/* Whether the environment or the recording's options leave it out. */
LAPSE_INLINE bool label_is_left_out(uint32_t label)
{
    if (label & LAPSE_LABEL_EXCLUDED)
        return true;
    const struct lapse_definition *definition =
        LAPSE_UNLIKELY(atomic_load_explicit(&lapse_opted_out_names, memory_order_relaxed))
            ? lapse_label_definition(label)
            : NULL;
    return definition && atomic_load_explicit(&definition->is_opted_out, memory_order_relaxed);
}

/* Whether its bits alone show that the recorder need not hear of an event that has it. */
LAPSE_INLINE bool label_is_ignored(uint32_t label)
{
    return label & atomic_load_explicit(&lapse_ignored_bits, memory_order_relaxed) && !(label & LAPSE_LABEL_CAPTURES);
}

/* The same, in every recording that the process may make. */
LAPSE_INLINE bool label_is_never_recorded(uint32_t label)
{
    return (label & (LAPSE_LABEL_EXCLUDED | LAPSE_LABEL_CAPTURES)) == LAPSE_LABEL_EXCLUDED;
}

/* The label for a run-time name at the call site whose label is `site`, or for a field's key with site 0. */
LAPSE_INLINE uint32_t label_find_run_time(uint32_t site, const char *name, size_t bytes)
{
    if (LAPSE_UNLIKELY(bytes > LAPSE_MAX_INTERNED_BYTES))
        return 0;
    struct lapse_name_key key = name_key(site, name, bytes);
    const struct lapse_name *found = name_find(&key);
    return found ? found->value : 0;
}

/* The same for a fast path, with no loop and so with few registers. It also returns 0 for a name of over 16 bytes, or
 * one that is not in the first slot that it hashes to. */
LAPSE_INLINE uint32_t label_find_in_one_probe(uint32_t site, const char *name, size_t bytes)
{
    const struct lapse_name_table *table = atomic_load_explicit(&lapse_names, memory_order_acquire);
    if (LAPSE_UNLIKELY(bytes > 16 || !site || !name || !table))
        return 0;
    struct lapse_name_key key = name_key(site, name, bytes);
    const struct lapse_name *found =
        atomic_load_explicit(&table->slots[name_first_slot(table, &key)], memory_order_acquire);
    return LAPSE_LIKELY(found) && LAPSE_LIKELY(name_is(found, &key)) ? found->value : 0;
}

/* A program may have endless names, so those of each kind are defined only up to a budget. */
enum lapse_budget {
    LAPSE_BUDGET_RUN_TIME, /* names that come with events */
    LAPSE_BUDGET_COUNTERS, /* the same for counters, whose totals a ring can restate only by label */
    LAPSE_BUDGET_SITELESS, /* labels with no file, such as registered strings and the names of locks and tracks */
    LAPSE_BUDGET_CATEGORIES,
};

bool lapse_budget_is_spent(enum lapse_budget budget);
/* Counts one name of that length. The caller holds the lock. */
void lapse_budget_spend(enum lapse_budget budget, size_t bytes);

/* `site`, under the bits that the selection gives to a name that travels with its event. */
uint32_t lapse_label_select(uint32_t site, const char *name, size_t bytes);

/* The rest need the recorder's lock. */

/* Leaves out the names that match, which may be NULL, in place of those of any earlier call. Call sites have cached
 * their labels, so those keep their bits. Returns false if a plain label is now left out, which no fast path would
 * notice. */
bool lapse_labels_opt_out(const struct lapse_patterns *names);

/* The first of all definitions. */
const struct lapse_definition *lapse_definitions(void);

/* Each adds a definition to the list, or returns NULL at a limit. Nobody finds it until it is passed to
 * lapse_name_publish(), which gives the caller time to write it to the stream. */
struct lapse_definition *lapse_domain_add(const char *name, size_t bytes);
struct lapse_definition *lapse_label_add(const struct lapse_place *place, const char *name, size_t bytes);
struct lapse_definition *lapse_label_add_run_time(uint32_t site, const char *name, size_t bytes);

/* Likewise, for a label whose name travels, which stays out of the list. */
struct lapse_definition *lapse_label_add_travelling(uint32_t unnamed, const char *name, size_t bytes);

/* A label whose name travels, and whose id and memory are used again once it is taken back. 0 at a limit. */
uint32_t lapse_label_lend(uint32_t unnamed, const char *name, size_t bytes);
void lapse_label_take_back(struct lapse_definition *lent);

/* Whether that is the category's latest name. */
bool lapse_category_is_named(uint32_t domain, uint32_t number, const char *name, size_t bytes);

/* Adds a definition to the list. */
void lapse_category_add(uint32_t domain, uint32_t number, const char *name, size_t bytes);

/* A domain's name, or "" for the global one. */
const char *lapse_domain_text(uint32_t domain);

#endif
