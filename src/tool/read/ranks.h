/* A Fenwick tree: the running totals of an array of weights, with changes and searches in logarithmic time.
 *
 * Scopes may end out of order. A stack of them leaves a hole of weight 0 where one has ended, and uses this to turn a
 * position among those still open into a slot. Zero-initialise it. Lowering `count` forgets the last weights. */
#ifndef LAPSE_READ_RANKS_H
#define LAPSE_READ_RANKS_H

#include <glib.h>
#include <stdint.h>

struct ranks {
    uint32_t *sums; /* sums[i] is the total of the weights from i & (i + 1) to i */
    uint32_t count;
    uint32_t capacity;
};

/* The total of the first `count` weights. */
static inline uint32_t ranks_total(const struct ranks *ranks, uint32_t count)
{
    uint32_t total = 0;
    for (; count; count &= count - 1)
        total += ranks->sums[count - 1];
    return total;
}

static inline void ranks_append(struct ranks *ranks, uint32_t weight)
{
    uint32_t slot = ranks->count++;
    if (slot == ranks->capacity)
        ranks->sums = g_renew(uint32_t, ranks->sums, ranks->capacity = 2 * slot + 8);
    for (uint32_t below = slot; below > (slot & (slot + 1)); below &= below - 1)
        weight += ranks->sums[below - 1];
    ranks->sums[slot] = weight;
}

/* Does nothing if `slot` is past the last. */
static inline void ranks_subtract(struct ranks *ranks, uint32_t slot, uint32_t weight)
{
    for (; slot < ranks->count; slot |= slot + 1)
        ranks->sums[slot] -= weight;
}

/* The first slot at which the running total exceeds `rank`. */
static inline uint32_t ranks_find(const struct ranks *ranks, uint32_t rank)
{
    uint32_t slot = 0;
    for (uint32_t step = 1U << g_bit_storage(ranks->count); step; step /= 2) {
        if (slot + step <= ranks->count && ranks->sums[slot + step - 1] <= rank) {
            slot += step;
            rank -= ranks->sums[slot - 1];
        }
    }
    return slot;
}

#endif
