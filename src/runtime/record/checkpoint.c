/* Restates a lane's open scopes, counters, ranges and spans. Their attributes are copied from the chunk that is ending,
 * so an event need keep no copy of its own. */
#include "runtime/record/checkpoint.h"

#include "runtime/record/counters.h"
#include "runtime/record/slots.h"
#include "runtime/record/stream.h"

enum { MOST_BYTES = 64 << 10, RECORD_BYTES = 48, MOST_SLOT_PAGES = 64, MOST_CENSUS_PAGES = 256 };

struct draft {
    struct lapse_lane *lane;
    uint8_t *start;
    uint8_t *at;
    uint8_t *end;
    bool is_complete;
};

uint8_t *lapse_checkpoint_put_thread(uint8_t *out, const struct lapse_lane *lane)
{
    out = lapse_put_number(lapse_put_code(out, LAPSE_RECORD_THREAD), 0);
    out = lapse_put_number(lapse_put_number(out, lane->thread_number), lane->thread_id);
    return lapse_put_text(out, lane->name.text, lane->name.bytes);
}

static bool has_room(struct draft *draft, size_t more_bytes)
{
    bool fits = draft->at + RECORD_BYTES <= draft->end && more_bytes <= (size_t)(draft->end - draft->at) - RECORD_BYTES;
    draft->is_complete &= fits;
    return fits;
}

static void leave_out(struct lapse_kept *kept)
{
    kept->bytes = kept->bytes ? LAPSE_KEPT_LOST : 0;
}

/* Writes the attributes, and the values that all three kinds of record start with. */
static bool restate(struct draft *draft, enum lapse_record_kind code, struct lapse_kept *kept, uint64_t ticks,
                    uint32_t label)
{
    if (!has_room(draft, kept->bytes)) {
        leave_out(kept);
        return false;
    }
    uint8_t *out = draft->at;
    if (kept->bytes)
        out = lapse_put_bytes(out, lane_content(draft->lane) + kept->offset, kept->bytes);
    kept->offset = (uint32_t)(draft->at - draft->start);
    draft->at = lapse_put_number(lapse_put_number(lapse_put_code(out, code), draft->lane->ticks - ticks), label);
    return true;
}

static void restate_scopes(struct draft *draft)
{
    bool goes_on = true;
    for (struct lapse_frame *frame = draft->lane->frames + 1; frame <= draft->lane->top; frame++) {
        if (frame->flags & LAPSE_FRAME_HIDDEN)
            continue;
        if (!goes_on) {
            leave_out(&frame->kept);
            continue;
        }
        goes_on = restate(draft, LAPSE_RECORD_OPEN_SCOPE, &frame->kept, frame->ticks, frame->label);
        bool is_turn = (frame->flags & LAPSE_FRAME_KIND) == LAPSE_FRAME_TURN;
        if (goes_on)
            draft->at = lapse_put_number(draft->at, is_turn ? slot_wire_id(frame->tag) : 0);
        draft->is_complete &= !(frame->flags & LAPSE_FRAME_AMENDED);
    }
}

static void restate_counters(struct draft *draft)
{
    const struct lapse_lane *lane = draft->lane;
    draft->is_complete &= !lane->has_untracked_counter;
    for (const struct lapse_share *share = lane->shares; share; share = share->next) {
        if (!share->is_used || !has_room(draft, 0))
            continue;
        bool was_set = share->set_ticks >= lane->stream->first_ticks;
        unsigned flags = !was_set ? 0 : LAPSE_COUNTER_WAS_SET | (share->is_set_here ? LAPSE_COUNTER_SET_HERE : 0);
        uint8_t *out = lapse_put_number(lapse_put_code(draft->at, LAPSE_RECORD_COUNTER), share->label);
        out = lapse_put_number(out, flags);
        out = lapse_put_number(out, was_set && share->set_ticks < lane->ticks ? lane->ticks - share->set_ticks : 0);
        out = lapse_put_bytes(out, &share->value, sizeof share->value);
        draft->at = lapse_put_bytes(out, &share->sum, sizeof share->sum);
    }
}

static void restate_slot(struct draft *draft, struct lapse_slot *slot)
{
    uint64_t id = atomic_load_explicit(&slot->id, memory_order_relaxed);
    uint32_t flags = atomic_load_explicit(&slot->flags, memory_order_relaxed);
    if (!id || slot->era != draft->lane->era || flags & LAPSE_SLOT_HIDDEN)
        return;
    bool is_span = flags & LAPSE_SLOT_SPAN;
    if (!restate(draft, is_span ? LAPSE_RECORD_OPEN_SPAN : LAPSE_RECORD_OPEN_RANGE, &slot->kept, slot->ticks,
                 slot->label))
        return;
    draft->at = lapse_put_number(draft->at, slot_wire_id(id));
    if (is_span)
        draft->at = lapse_put_number(draft->at, slot->parent);
    draft->is_complete &= !(flags & LAPSE_SLOT_AMENDED);
}

/* A lane that once had a great many open would otherwise spend its time here. Later pages are never restated. */
static void restate_slots(struct draft *draft)
{
    struct lapse_slot_page *page = draft->lane->slot_pages;
    for (int pages = 0; page && pages < MOST_SLOT_PAGES; pages++, page = page->next)
        for (size_t i = 0; i < LAPSE_PAGE_SLOTS; i++)
            restate_slot(draft, &page->slots[i]);
    draft->is_complete &= !page;
}

/* Lists what any lane has open, unless that is too much. One lane may keep a range's start long after
 * another's ring has lost its end. */
static void put_census(struct draft *draft)
{
    uint64_t ticks = draft->lane->stream->census_ticks = lapse_os_ticks() + draft->lane->skew_ticks;
    if (draft->lane->stream->lane_count < 2 || !lapse_slot_pages[0] || lapse_slot_pages[MOST_CENSUS_PAGES] ||
        draft->end - draft->at < RECORD_BYTES)
        return;
    uint8_t *ids = draft->at + RECORD_BYTES, *end = ids;
    for (size_t number = 0; number < MOST_CENSUS_PAGES; number++) {
        const struct lapse_slot_page *page = lapse_slot_pages[number];
        for (size_t i = 0; page && i < LAPSE_PAGE_SLOTS; i++) {
            uint64_t id = atomic_load_explicit(&page->slots[i].id, memory_order_relaxed);
            if (id && draft->end - end < LAPSE_MAX_NUMBER_BYTES)
                return;
            end = id ? lapse_put_number(end, id) : end;
        }
    }
    size_t bytes = (size_t)(end - ids);
    uint8_t *out = lapse_put_number(lapse_put_code(draft->at, LAPSE_RECORD_OPEN_IDS), 0);
    out = lapse_put_number(lapse_put_number(out, ticks), bytes);
    draft->at = (uint8_t *)memmove(out, ids, bytes) + bytes;
}

struct lapse_checkpoint lapse_checkpoint_draft(struct lapse_lane *lane, size_t most_bytes, bool takes_census)
{
    static uint8_t records[MOST_BYTES];
    most_bytes = most_bytes < MOST_BYTES ? most_bytes : MOST_BYTES;
    uint8_t *out = lapse_put_number(lapse_put_code(records, LAPSE_RECORD_CHECKPOINT), lane->finished);
    out = lapse_put_number(out, (uint64_t)(lane->top - lane->frames) - lane->hidden_frames);
    /* Deep recursion leaves the others a quarter. */
    struct draft draft = { lane, records, lapse_checkpoint_put_thread(out, lane), records + most_bytes / 4 * 3, true };
    restate_scopes(&draft);
    draft.end = records + most_bytes;
    restate_counters(&draft);
    restate_slots(&draft);
    if (takes_census)
        put_census(&draft);
    return (struct lapse_checkpoint){ records, (size_t)(draft.at - records), draft.is_complete };
}
