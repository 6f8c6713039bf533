/* A lane's part in each counter: what its checkpoints must say for the total to be right without the earlier blocks.
 * A counter's value is that of its latest set, plus each lane's sum of the deltas since. */
#ifndef LAPSE_RECORD_LANE_SUBTOTALS_H
#define LAPSE_RECORD_LANE_SUBTOTALS_H

#include "format/format.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { LAPSE_CACHE_LINE_BYTES = 64 };

/* What all threads and call sites that use one name share. Every set writes it, so it has a cache line to itself. */
struct lapse_counter {
    _Alignas(LAPSE_CACHE_LINE_BYTES) _Atomic uint64_t set_ticks;
};

/* Likewise on a line of its own. */
struct lapse_subtotal {
    _Alignas(LAPSE_CACHE_LINE_BYTES) struct lapse_counter *counter;
    uint64_t set_ticks; /* of the set that `sum` follows */
    double value;       /* of that set, if it was this lane's */
    double sum;
    enum { LAPSE_SUBTOTAL_UNUSED, LAPSE_SUBTOTAL_ADDED, LAPSE_SUBTOTAL_SET } use; /* in this stream, since that set */
    uint32_t label;
    struct lapse_subtotal *next;
};

struct lapse_subtotals {
    struct lapse_subtotal **by_label;
    uint32_t capacity;
    bool has_untracked; /* some counter has none, so checkpoints are incomplete */
    struct lapse_subtotal *first;
};

LAPSE_INLINE struct lapse_subtotal *subtotal_find(const struct lapse_subtotals *subtotals, uint32_t label)
{
    return label < subtotals->capacity ? subtotals->by_label[label] : NULL;
}

/* Adds one for `label`, whose counter is kept at `*counter`, and made there if need be. NULL if memory has run out. */
struct lapse_subtotal *lapse_subtotal_add(struct lapse_subtotals *subtotals, uint32_t label,
                                          struct lapse_counter *_Atomic *counter);

/* Starts them all from nothing, for a new stream. */
void lapse_subtotals_reset(struct lapse_subtotals *subtotals);

LAPSE_INLINE void subtotal_set(struct lapse_subtotal *subtotal, uint64_t ticks, double value)
{
    atomic_store_explicit(&subtotal->counter->set_ticks, ticks, memory_order_relaxed);
    subtotal->set_ticks = ticks;
    subtotal->value = value;
    subtotal->sum = 0;
    subtotal->use = LAPSE_SUBTOTAL_SET;
}

/* A delta that is not finite would spoil the total for good, so readers leave it out, and so does this. */
LAPSE_INLINE void subtotal_add(struct lapse_subtotal *subtotal, double delta)
{
    if (LAPSE_UNLIKELY(!__builtin_isfinite(delta)))
        return;
    uint64_t latest = atomic_load_explicit(&subtotal->counter->set_ticks, memory_order_relaxed);
    if (LAPSE_UNLIKELY(latest != subtotal->set_ticks || subtotal->use == LAPSE_SUBTOTAL_UNUSED)) {
        subtotal->set_ticks = latest;
        subtotal->sum = 0;
        subtotal->use = LAPSE_SUBTOTAL_ADDED;
    }
    subtotal->sum += delta;
}

LAPSE_INLINE void subtotal_change(struct lapse_subtotal *subtotal, uint64_t ticks, double amount, bool is_delta)
{
    if (is_delta)
        subtotal_add(subtotal, amount);
    else
        subtotal_set(subtotal, ticks, amount);
}

#endif
