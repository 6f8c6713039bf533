/* The deferred scopes that are open on a thread, and where they stand among its live ones.
 *
 * The join counts positions among live scopes alone, and those who read its events count them among all. Deferred
 * scopes nest strictly in each other, but may cross live ones. */
#ifndef LAPSE_READ_NATIVE_DEFERRED_NESTING_H
#define LAPSE_READ_NATIVE_DEFERRED_NESTING_H

#include "tool/read/ranks.h"

/* Zero-initialise it. */
struct deferred_nesting {
    int64_t *ends_ns;     /* of each deferred scope, outermost first */
    struct ranks live;    /* for each, the live scopes between it and the one before */
    uint32_t live_on_top; /* and those inside the innermost */
};

static inline void nesting_clear(struct deferred_nesting *nesting)
{
    g_free(nesting->ends_ns);
    g_free(nesting->live.sums);
    *nesting = (struct deferred_nesting){ 0 };
}

static inline uint32_t nesting_depth(const struct deferred_nesting *nesting)
{
    return nesting->live.count;
}

/* When the innermost deferred scope ends, or INT64_MAX if there is none. */
static inline int64_t nesting_next_end_ns(const struct deferred_nesting *nesting)
{
    return nesting_depth(nesting) ? nesting->ends_ns[nesting_depth(nesting) - 1] : INT64_MAX;
}

static inline void nesting_begin_deferred(struct deferred_nesting *nesting, int64_t end_ns)
{
    uint32_t capacity = nesting->live.capacity;
    ranks_append(&nesting->live, nesting->live_on_top);
    if (capacity != nesting->live.capacity)
        nesting->ends_ns = g_renew(int64_t, nesting->ends_ns, nesting->live.capacity);
    nesting->ends_ns[nesting_depth(nesting) - 1] = end_ns;
    nesting->live_on_top = 0;
}

/* Ends the innermost, and returns its position among all. */
static inline uint32_t nesting_end_deferred(struct deferred_nesting *nesting)
{
    struct ranks *live = &nesting->live;
    uint32_t position = nesting->live_on_top;
    nesting->live_on_top += ranks_total(live, live->count) - ranks_total(live, live->count - 1);
    live->count--;
    return position;
}

/* Turns a position among live scopes into one among all. With `ends`, that scope is then removed. */
static inline uint32_t nesting_find_live(struct deferred_nesting *nesting, uint32_t position, bool ends)
{
    if (position < nesting->live_on_top) {
        nesting->live_on_top -= ends;
        return position;
    }
    struct ranks *live = &nesting->live;
    uint32_t slot = ranks_find(live, ranks_total(live, live->count) - 1 - (position - nesting->live_on_top));
    ranks_subtract(live, slot, ends);
    return position + live->count - slot;
}

#endif
