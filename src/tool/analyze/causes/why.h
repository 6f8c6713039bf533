/* What makes the slow calls of a name differ from its typical ones. Each slow call is compared by itself, as in the
 * slowest view, and the causes are added up. Memory follows the paths, and not the calls. */
#ifndef LAPSE_ANALYZE_CAUSES_WHY_H
#define LAPSE_ANALYZE_CAUSES_WHY_H

#include "tool/analyze/causes/cause.h"
#include "tool/analyze/causes/fields.h"
#include "tool/analyze/timing.h"

/* A scope in the tree of differences. The times and calls are the means for one typical and one slow call. */
struct scope_difference {
    uint32_t name;
    uint32_t depth; /* 0 for the call itself */
    uint32_t node;  /* as in `struct cause` */
    double typical_ns;
    double slow_ns;
    double typical_calls;
    double slow_calls;
};

/* Of recursive calls, only the outermost count. */
struct slow_name {
    uint32_t name;
    enum timing timing;
    enum instance_kind kind;
    uint64_t calls;
    uint64_t slow_calls; /* those that took longer than `limit_ns`; at least one */
    int64_t typical_ns;
    int64_t p99_ns;
    int64_t limit_ns;
    int64_t excess_ns;    /* over the typical call, of all slow calls together */
    GArray *causes;       /* of struct cause, the largest first */
    guint notable_causes; /* the first few, which are worth showing to people */
    GArray *differences;  /* of struct scope_difference: parents before their children, and the greatest excess first */
    GArray *fields;       /* of struct slow_field */
    struct field_tally *tally;
};

/* Walks the selection several times. Returns an array of at most `top` `struct slow_name`s, the most excess first, and
 * sets `*others` to how many more names have slow calls. Returns NULL with `error` set. */
GPtrArray *find_slow_names(struct selection *selection, size_t top, size_t *others, GError **error);

#endif
