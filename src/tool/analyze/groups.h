/* Splits a name's events by their call site, category, colour, or the value of a field. */
#ifndef LAPSE_ANALYZE_GROUPS_H
#define LAPSE_ANALYZE_GROUPS_H

#include "tool/read/event.h"

/* A row starts with this. */
struct group {
    uint32_t name;
    struct lapse_value value; /* of type LAPSE_TYPE_NONE for the events that lack it. A site is a label's id */
    bool is_overflow;         /* it holds all values past MOST_GROUPS */
};

enum group_kind { GROUP_SITE, GROUP_CATEGORY, GROUP_COLOR, GROUP_FIELD };
enum { MOST_GROUPS = 100000 };

struct groups {
    const struct model *model;
    enum group_kind kind;
    const char *field;
    size_t row_bytes;
    GDestroyNotify clear_row; /* or NULL */
    GPtrArray *rows;          /* in the order of first sight */
    GHashTable *index;
};

/* The field that a key of --group-by names; NULL if it names none, or is NULL. */
const char *group_key_field(const char *key);

/* `key` is as for --group-by. With NULL, each name is one group. */
void groups_init(struct groups *groups, const struct model *model, const char *key, size_t row_bytes,
                 GDestroyNotify clear_row);
void groups_clear(struct groups *groups);

/* The event's row, which is zero at first but for its group. */
void *groups_row(struct groups *groups, uint32_t label, const struct attributes *attributes);

#endif
