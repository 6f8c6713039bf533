/* An array that grows without a lock, and whose items start as zeros and never move.
 *
 * Segment N holds the items whose index has N as its highest bit. The first, segment 2, holds items 0 to 7. */
#ifndef LAPSE_SUPPORT_ARRAY_H
#define LAPSE_SUPPORT_ARRAY_H

#include "runtime/os/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* All zero is empty. */
struct lapse_array {
    /* 0 for a missing segment. Otherwise where item 0 would lie if the segment reached down to it, which saves a
     * look-up one subtraction; plus 1, so that it is never 0. */
    uintptr_t origins[32];
};

static inline unsigned lapse_array_segment(uint32_t index)
{
    return 31 ^ (unsigned)__builtin_clz(index | 7);
}

/* Takes any index. Returns NULL if its segment was never made. */
static inline void *lapse_array_find(const struct lapse_array *array, uint64_t index, size_t item_bytes)
{
    if (index > UINT32_MAX)
        return NULL;
    /* Acquire, paired with the release in lapse_array_make(). */
    uintptr_t origin = __atomic_load_n(&array->origins[lapse_array_segment((uint32_t)index)], __ATOMIC_ACQUIRE);
    return origin ? (void *)(origin - 1 + (uintptr_t)index * item_bytes) : NULL;
}

/* Returns NULL if memory has run out. `item_bytes` is even. */
static inline void *lapse_array_make(struct lapse_array *array, uint32_t index, size_t item_bytes)
{
    void *item = lapse_array_find(array, index, item_bytes);
    unsigned segment = lapse_array_segment(index);
    size_t first = index < 8 ? 0 : (size_t)1 << segment, bytes;
    if (item || __builtin_mul_overflow(first ? first : 8, item_bytes, &bytes))
        return item;
    void *items = lapse_os_map(bytes);
    uintptr_t none = 0, origin = (uintptr_t)items - first * item_bytes + 1;
    if (items && !__atomic_compare_exchange_n(&array->origins[segment], &none, origin, false, __ATOMIC_RELEASE,
                                              __ATOMIC_RELAXED))
        lapse_os_unmap(items, bytes);
    return lapse_array_find(array, index, item_bytes);
}

#endif
