/* Slots lie in segments that double in size and never move. A cursor goes round them looking for a free one, and
 * at least half are kept free, so that takes constant time on average. */
#include "runtime/annotate/handle.h"

#include "runtime/os/memory.h"

enum { FIRST_SEGMENT_SLOTS = 8, MAX_SEGMENTS = 23, GENERATION_MASK = 0x7FFFFFFF };

static struct lapse_slot *segments[MAX_SEGMENTS];
static uint32_t segment_count, open_count, cursor;

static uint32_t slots_before(uint32_t segment)
{
    return ((1U << segment) - 1) * FIRST_SEGMENT_SLOTS;
}

static uint32_t capacity(void)
{
    /* Acquire, paired with the release in grow(): whoever counts a segment sees its address. */
    return slots_before(__atomic_load_n(&segment_count, __ATOMIC_ACQUIRE));
}

static struct lapse_slot *slot_at(uint32_t index)
{
    uint32_t segment = 31 - (uint32_t)__builtin_clz(index / FIRST_SEGMENT_SLOTS + 1);
    return __atomic_load_n(&segments[segment], __ATOMIC_ACQUIRE) + (index - slots_before(segment));
}

static bool grow(uint32_t count)
{
    if (count == MAX_SEGMENTS || sizeof(struct lapse_slot) > (SIZE_MAX / FIRST_SEGMENT_SLOTS) >> count)
        return false;
    if (!__atomic_load_n(&segments[count], __ATOMIC_ACQUIRE)) {
        size_t bytes = (sizeof(struct lapse_slot) * FIRST_SEGMENT_SLOTS) << count;
        struct lapse_slot *fresh = lapse_os_map(bytes), *none = NULL;
        if (!fresh)
            return false;
        if (!__atomic_compare_exchange_n(&segments[count], &none, fresh, false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
            lapse_os_unmap(fresh, bytes);
    }
    __atomic_compare_exchange_n(&segment_count, &count, count + 1, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
    return true;
}

/* Makes sure of a free slot for the caller. */
static bool reserve(void)
{
    uint32_t wanted = __atomic_add_fetch(&open_count, 1, __ATOMIC_RELAXED);
    for (;;) {
        uint32_t count = __atomic_load_n(&segment_count, __ATOMIC_ACQUIRE);
        if (wanted <= slots_before(count) / 2)
            return true;
        if (!grow(count)) {
            __atomic_sub_fetch(&open_count, 1, __ATOMIC_RELAXED);
            return false;
        }
    }
}

uint64_t lapse_handle_open(const struct lapse_handled *object)
{
    if (!reserve())
        return 0;
    for (;;) {
        uint32_t index = __atomic_fetch_add(&cursor, 1, __ATOMIC_RELAXED) % capacity();
        struct lapse_slot *slot = slot_at(index);
        uint32_t unused = __atomic_load_n(&slot->generation, __ATOMIC_RELAXED) & ~1U;
        /* Acquire, paired with the release in lapse_handle_close(): the last owner has finished reading. */
        if (__atomic_compare_exchange_n(&slot->generation, &unused, unused + 1, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED)) {
            slot->object = *object;
            return LAPSE_HANDLE_BIT | (uint64_t)(unused + 1) << 32 | index;
        }
    }
}

static uint32_t generation_of(uint64_t handle)
{
    return (uint32_t)(handle >> 32) & GENERATION_MASK;
}

struct lapse_slot *lapse_handle_find(uint64_t handle, enum lapse_handle_kind kind)
{
    if (!(handle & LAPSE_HANDLE_BIT) || !(generation_of(handle) & 1) || (uint32_t)handle >= capacity())
        return NULL;
    struct lapse_slot *slot = slot_at((uint32_t)handle);
    bool is_open = __atomic_load_n(&slot->generation, __ATOMIC_RELAXED) == generation_of(handle);
    return is_open && slot->object.kind == kind ? slot : NULL;
}

bool lapse_handle_close(uint64_t handle, enum lapse_handle_kind kind, struct lapse_handled *object)
{
    struct lapse_slot *slot = lapse_handle_find(handle, kind);
    if (!slot)
        return false;
    *object = slot->object;
    uint32_t generation = generation_of(handle);
    if (!__atomic_compare_exchange_n(&slot->generation, &generation, (generation + 1) & GENERATION_MASK, false,
                                     __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        return false;
    __atomic_sub_fetch(&open_count, 1, __ATOMIC_RELAXED);
    return true;
}
