/* A slot is an open range or span. Only the lane that owns it fills it, and any thread frees it, by clearing its id.
 * So a lane finds free slots by sweeping its pages, and neither side needs a locked instruction. */
#ifndef LAPSE_RECORD_LANE_SLOTS_H
#define LAPSE_RECORD_LANE_SLOTS_H

#include "runtime/record/lane/writer.h"

#include <stdatomic.h>

/* An id is a count of the slot's uses, above the slot's number. One that has no slot has this bit instead, and its end
 * does nothing. */
#define LAPSE_ID_UNRECORDED (UINT64_C(1) << 62)
enum { LAPSE_ID_BITS = 56, LAPSE_SLOT_BITS = 24, LAPSE_PAGE_SLOTS = 128 };

/* The last three mean what they do for a frame. */
enum lapse_slot_flag { LAPSE_SLOT_SPAN = 1, LAPSE_SLOT_HIDDEN = 2, LAPSE_SLOT_CAPTURES = 4, LAPSE_SLOT_AMENDED = 8 };

struct lapse_range_slot {
    _Atomic uint64_t id; /* 0 while it is free */
    uint64_t last_id;
    uint64_t ticks;
    uint64_t parent;
    struct lapse_extent attributes;
    uint32_t label;
    uint32_t generation;
    atomic_uint flags;
    uint32_t padding[3]; /* to a power of two, which is quicker to index */
};

struct lapse_slot_page {
    struct lapse_range_slot slots[LAPSE_PAGE_SLOTS];
    struct lapse_slot_page *next;
};

/* The pages that a lane owns, and how far its sweep has got. */
struct lapse_slot_sweep {
    struct lapse_range_slot *next;
    struct lapse_range_slot *end;
    int64_t credit; /* the free slots less the taken ones that this sweep has met */
    struct lapse_slot_page *page;
    struct lapse_slot_page *first_page;
};

/* The pages of all lanes, by number. */
extern LAPSE_HIDDEN struct lapse_slot_page *_Atomic lapse_slot_pages[(1 << LAPSE_SLOT_BITS) / LAPSE_PAGE_SLOTS];

/* The id as a trace holds it. */
LAPSE_INLINE uint64_t slot_recorded_id(uint64_t id)
{
    return id & LAPSE_ID_UNRECORDED ? 0 : id;
}

/* NULL unless that id is open. Acquire, paired with the release in slot_open(). */
LAPSE_INLINE struct lapse_range_slot *slot_find(uint64_t id)
{
    uint32_t number = id & ((1 << LAPSE_SLOT_BITS) - 1);
    struct lapse_slot_page *page =
        atomic_load_explicit(&lapse_slot_pages[number / LAPSE_PAGE_SLOTS], memory_order_acquire);
    struct lapse_range_slot *slot = page ? &page->slots[number % LAPSE_PAGE_SLOTS] : NULL;
    return slot && atomic_load_explicit(&slot->id, memory_order_acquire) == id ? slot : NULL;
}

/* Moves the sweep to another page. Returns false if memory or numbers have run out. */
bool lapse_slots_next_page(struct lapse_slot_sweep *sweep);

/* A free slot of the current page, with its next id in `last_id`; or NULL.
 * Acquire, paired with the release in slot_free(): whoever ended it has finished reading it. */
LAPSE_INLINE struct lapse_range_slot *slot_take_from_page(struct lapse_slot_sweep *sweep)
{
    while (LAPSE_LIKELY(sweep->next != sweep->end)) {
        struct lapse_range_slot *slot = sweep->next++;
        if (LAPSE_UNLIKELY(atomic_load_explicit(&slot->id, memory_order_acquire))) {
            sweep->credit--;
            continue;
        }
        sweep->credit++;
        slot->last_id += UINT64_C(1) << LAPSE_SLOT_BITS;
        if (LAPSE_UNLIKELY(slot->last_id >> LAPSE_ID_BITS))
            slot->last_id += (UINT64_C(1) << LAPSE_SLOT_BITS) - (UINT64_C(1) << LAPSE_ID_BITS);
        return slot;
    }
    return NULL;
}

/* The same, from any page. */
LAPSE_INLINE struct lapse_range_slot *slot_take(struct lapse_slot_sweep *sweep)
{
    struct lapse_range_slot *slot = slot_take_from_page(sweep);
    while (!slot && lapse_slots_next_page(sweep))
        slot = slot_take_from_page(sweep);
    return slot;
}

LAPSE_INLINE uint64_t slot_open(struct lapse_range_slot *slot)
{
    uint64_t id = slot->last_id;
    atomic_store_explicit(&slot->id, id, memory_order_release);
    return id;
}

LAPSE_INLINE void slot_free(struct lapse_range_slot *slot)
{
    atomic_store_explicit(&slot->id, 0, memory_order_release);
}

#endif
