/* A cursor goes round the slots looking for a free one. At least half are kept free, so that takes constant time on
 * average. */
#include "runtime/support/handle.h"

#include "runtime/support/array.h"

#if __STDC_HOSTED__ && UINTPTR_MAX == UINT32_MAX
enum { INDEX_BITS = 24, GENERATION_MASK = 0xFF };
#else
enum { INDEX_BITS = 31, GENERATION_MASK = 0x7FFFFFFF };
#endif

static struct lapse_array slots;
static uint32_t capacity, open_count, cursor;

/* Makes sure of a free slot for the caller. */
static bool reserve(void)
{
    uint32_t wanted = __atomic_add_fetch(&open_count, 1, __ATOMIC_RELAXED);
    for (uint32_t now; wanted > (now = __atomic_load_n(&capacity, __ATOMIC_ACQUIRE)) / 2;) {
        if (now >> INDEX_BITS || !lapse_array_make(&slots, now, sizeof(struct lapse_handle_slot))) {
            __atomic_sub_fetch(&open_count, 1, __ATOMIC_RELAXED);
            return false;
        }
        /* Release, paired with each acquire of `capacity`: whoever counts a slot can find it. */
        __atomic_compare_exchange_n(&capacity, &now, now ? 2 * now : 8, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
    }
    return true;
}

uint64_t lapse_handle_open(const struct lapse_handle_target *target)
{
    if (!reserve())
        return 0;
    for (;;) {
        uint32_t index =
            __atomic_fetch_add(&cursor, 1, __ATOMIC_RELAXED) % __atomic_load_n(&capacity, __ATOMIC_ACQUIRE);
        struct lapse_handle_slot *slot = lapse_array_find(&slots, index, sizeof *slot);
        LAPSE_ASSERT(slot);
        uint32_t unused = __atomic_load_n(&slot->generation, __ATOMIC_RELAXED) & ~1U;
        /* Acquire, paired with the release in lapse_handle_close(): the last owner has finished reading. */
        if (__atomic_compare_exchange_n(&slot->generation, &unused, unused + 1, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED)) {
            slot->target = *target;
            return (uint64_t)(unused + 1) << INDEX_BITS | index;
        }
    }
}

struct lapse_handle_slot *lapse_handle_find(uint64_t handle, enum lapse_handle_kind kind)
{
    uint64_t generation = handle >> INDEX_BITS;
    struct lapse_handle_slot *slot = lapse_array_find(&slots, handle % (1U << INDEX_BITS), sizeof *slot);
    bool is_open = slot && generation & 1 && __atomic_load_n(&slot->generation, __ATOMIC_RELAXED) == generation;
    return is_open && slot->target.kind == kind ? slot : NULL;
}

bool lapse_handle_close(uint64_t handle, enum lapse_handle_kind kind, struct lapse_handle_target *target)
{
    struct lapse_handle_slot *slot = lapse_handle_find(handle, kind);
    if (!slot)
        return false;
    *target = slot->target;
    uint32_t generation = (uint32_t)(handle >> INDEX_BITS);
    if (!__atomic_compare_exchange_n(&slot->generation, &generation, (generation + 1) & GENERATION_MASK, false,
                                     __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        return false;
    __atomic_sub_fetch(&open_count, 1, __ATOMIC_RELAXED);
    return true;
}
