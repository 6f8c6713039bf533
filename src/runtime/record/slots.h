/* A slot is an open range or span. Only its lane fills it, and any thread frees it, by clearing its id.
 * So a lane finds free slots by sweeping its pages, and neither side needs a locked instruction. */
#ifndef LAPSE_RECORD_SLOTS_H
#define LAPSE_RECORD_SLOTS_H

#include "runtime/record/lane.h"

/* An id is a generation above a slot's number. One that has no slot has this bit instead, and ends silently. */
#define LAPSE_ID_UNRECORDED (UINT64_C(1) << 62)
enum { LAPSE_ID_BITS = 56, LAPSE_SLOT_BITS = 24, LAPSE_PAGE_SLOTS = 128 };

enum lapse_slot_flag { LAPSE_SLOT_SPAN = 1, LAPSE_SLOT_HIDDEN = 2, LAPSE_SLOT_TRIGGER = 4, LAPSE_SLOT_AMENDED = 8 };

struct lapse_slot {
    _Atomic uint64_t id; /* 0 while it is free */
    uint64_t last_id;
    uint64_t ticks;
    uint64_t parent;
    struct lapse_kept kept;
    uint32_t label;
    uint32_t era;
    atomic_uint flags;
    uint32_t padding[3]; /* to a power of two, which is quicker to index */
};

struct lapse_slot_page {
    struct lapse_slot slots[LAPSE_PAGE_SLOTS];
    struct lapse_slot_page *next;
};

extern LAPSE_HIDDEN struct lapse_slot_page *_Atomic lapse_slot_pages[(1 << LAPSE_SLOT_BITS) / LAPSE_PAGE_SLOTS];

/* What the trace holds. */
LAPSE_INLINE uint64_t slot_wire_id(uint64_t id)
{
    return id & LAPSE_ID_UNRECORDED ? 0 : id;
}

/* A sweep gives neighbouring ids, and one often comes several times in a row, so the step is short. */
LAPSE_INLINE uint8_t *slot_put_id(struct lapse_lane *lane, uint8_t *out, uint64_t id)
{
    uint64_t step = id - lane->near_id;
    lane->near_id = id;
    return lapse_put_signed(out, (int64_t)step);
}

/* Acquire, paired with the release in slot_open(). NULL unless that id is open. */
LAPSE_INLINE struct lapse_slot *slot_find(uint64_t id)
{
    uint32_t number = id & ((1 << LAPSE_SLOT_BITS) - 1);
    struct lapse_slot_page *page =
        atomic_load_explicit(&lapse_slot_pages[number / LAPSE_PAGE_SLOTS], memory_order_acquire);
    struct lapse_slot *slot = page ? &page->slots[number % LAPSE_PAGE_SLOTS] : NULL;
    return slot && atomic_load_explicit(&slot->id, memory_order_acquire) == id ? slot : NULL;
}

/* Moves the sweep to another page. Returns false if memory or numbers have run out. */
bool lapse_slots_turn_page(struct lapse_lane *lane);

/* A free slot, with its next id in `last_id`; or NULL. Acquire, paired with the release in slot_free(). */
LAPSE_INLINE struct lapse_slot *slot_take_from_page(struct lapse_lane *lane)
{
    while (LAPSE_LIKELY(lane->next_slot != lane->slots_end)) {
        struct lapse_slot *slot = lane->next_slot++;
        if (LAPSE_UNLIKELY(atomic_load_explicit(&slot->id, memory_order_acquire))) {
            lane->slot_credit--;
            continue;
        }
        lane->slot_credit++;
        slot->last_id += UINT64_C(1) << LAPSE_SLOT_BITS;
        if (LAPSE_UNLIKELY(slot->last_id >> LAPSE_ID_BITS))
            slot->last_id += (UINT64_C(1) << LAPSE_SLOT_BITS) - (UINT64_C(1) << LAPSE_ID_BITS);
        return slot;
    }
    return NULL;
}

/* The same, from any page. */
LAPSE_INLINE struct lapse_slot *slot_take(struct lapse_lane *lane)
{
    struct lapse_slot *slot = slot_take_from_page(lane);
    while (!slot && lapse_slots_turn_page(lane))
        slot = slot_take_from_page(lane);
    return slot;
}

LAPSE_INLINE uint64_t slot_open(struct lapse_slot *slot, uint64_t id)
{
    atomic_store_explicit(&slot->id, id, memory_order_release);
    return id;
}

LAPSE_INLINE void slot_free(struct lapse_slot *slot)
{
    atomic_store_explicit(&slot->id, 0, memory_order_release);
}

#endif
