/* Restates a lane's open scopes, counters, ranges and spans. Their attributes are copied from the chunk that is ending,
 * so an event need keep no copy of its own. */
#include "runtime/record/lane/checkpoint.h"

#include "runtime/record/stream/stream.h"

enum {
    RECORD_BYTES = 48, /* the most that a record here takes, without attributes */
    USUAL_RECORD_BYTES = 32,
    /* Searching a page of slots is reckoned as this many bytes, so that the search stays in proportion to the chunk. */
    PAGE_SEARCH_BYTES = 512,
    MOST_LISTED_PAGES = 256,
    /* A range shows itself in its slot just before it reads the clock, and other cores see that within this time. */
    VISIBILITY_TICKS = 1 << 14,
};

/* As the size of an extent: an earlier checkpoint had no room for those attributes, so they are gone. */
#define LOST_BYTES UINT32_MAX

#define NUMBER(value) lapse_wire_number(value)

struct restatement {
    struct lapse_lane *lane;
    uint8_t *start;
    uint8_t *at;
    uint8_t *end;
    bool is_complete;
    bool has_all_counters;
};

uint8_t *lapse_checkpoint_put_thread(uint8_t *out, const struct lapse_lane_thread *thread, uint64_t dt)
{
    return LAPSE_PUT_RECORD(out, LAPSE_RECORD_THREAD, dt, NUMBER(thread->number), NUMBER(thread->kernel_id),
                            lapse_wire_text(thread->name.text, thread->name.bytes));
}

static bool has_room(struct restatement *out, size_t attribute_bytes)
{
    bool fits = out->at + RECORD_BYTES <= out->end && attribute_bytes <= (size_t)(out->end - out->at) - RECORD_BYTES;
    out->is_complete &= fits;
    return fits;
}

/* Copies the attributes of what is about to be restated. Returns false if that is to be left out. */
static bool copy_attributes(struct restatement *out, struct lapse_extent *attributes, bool is_wanted)
{
    if (!is_wanted || !has_room(out, attributes->bytes)) {
        attributes->bytes = attributes->bytes ? LOST_BYTES : 0;
        return false;
    }
    const uint8_t *old = attributes->bytes ? writer_content(&out->lane->writer) + attributes->offset : NULL;
    attributes->offset = (uint32_t)(out->at - out->start);
    out->at = lapse_put_bytes(out->at, old, attributes->bytes);
    return true;
}

static struct lapse_wire_value age(const struct restatement *out, uint64_t ticks)
{
    return NUMBER(out->lane->writer.ticks - ticks);
}

/* Outermost first, and none after the first that doesn't fit. */
static void restate_scopes(struct restatement *out)
{
    const struct lapse_scope_stack *stack = &out->lane->stack;
    bool fits = true;
    for (struct lapse_frame *frame = stack->frames + 1; frame <= stack->top; frame++) {
        struct lapse_extent none = { 0 };
        struct lapse_extent *attributes = frame->flags & LAPSE_FRAME_HAS_ATTRIBUTES ? &frame->attributes : &none;
        if (frame->flags & LAPSE_FRAME_HIDDEN || !(fits = copy_attributes(out, attributes, fits)))
            continue;
        uint64_t span = tag_kind(frame->tag) == LAPSE_TAG_TURN ? slot_recorded_id(tag_value(frame->tag)) : 0;
        out->at = LAPSE_PUT_RECORD(out->at, LAPSE_RECORD_OPEN_SCOPE, 0, age(out, frame->ticks), NUMBER(frame->label),
                                   NUMBER(span));
        out->is_complete &= !(frame->flags & LAPSE_FRAME_AMENDED);
    }
}

static void restate_counters(struct restatement *out)
{
    const struct lapse_lane *lane = out->lane;
    out->has_all_counters = !lane->subtotals.has_untracked;
    for (const struct lapse_subtotal *each = lane->subtotals.first; each; each = each->next) {
        if (each->use == LAPSE_SUBTOTAL_UNUSED)
            continue;
        if (!has_room(out, 0)) {
            out->has_all_counters = false;
            break;
        }
        bool was_set = each->set_ticks >= lane->chunks.stream->entries.timeline.first_ticks;
        unsigned set_here = each->use == LAPSE_SUBTOTAL_SET ? LAPSE_COUNTER_SET_HERE : 0;
        uint64_t set_ticks = was_set && each->set_ticks < lane->writer.ticks ? each->set_ticks : lane->writer.ticks;
        out->at = LAPSE_PUT_RECORD(out->at, LAPSE_RECORD_COUNTER, 0, NUMBER(each->label),
                                   NUMBER(was_set ? LAPSE_COUNTER_WAS_SET | set_here : 0), age(out, set_ticks),
                                   lapse_wire_real(each->value), lapse_wire_real(each->sum));
    }
    out->is_complete &= out->has_all_counters;
}

static bool is_restated(const struct lapse_lane *lane, const struct lapse_range_slot *slot, uint64_t id, uint32_t flags)
{
    return id && slot->generation == lane->settings.generation && !(flags & LAPSE_SLOT_HIDDEN);
}

static void restate_slot(struct restatement *out, struct lapse_range_slot *slot)
{
    uint64_t id = atomic_load_explicit(&slot->id, memory_order_relaxed);
    uint32_t flags = atomic_load_explicit(&slot->flags, memory_order_relaxed);
    if (!is_restated(out->lane, slot, id, flags) || !copy_attributes(out, &slot->attributes, true))
        return;
    if (flags & LAPSE_SLOT_SPAN)
        out->at = LAPSE_PUT_RECORD(out->at, LAPSE_RECORD_OPEN_SPAN, 0, age(out, slot->ticks), NUMBER(slot->label),
                                   NUMBER(id), NUMBER(slot->parent));
    else
        out->at = LAPSE_PUT_RECORD(out->at, LAPSE_RECORD_OPEN_RANGE, 0, age(out, slot->ticks), NUMBER(slot->label),
                                   NUMBER(id));
    out->is_complete &= !(flags & LAPSE_SLOT_AMENDED);
}

/* Only the first pages are looked at, or a lane that once had a great many ranges open would spend its time here. */
static void restate_slots(struct restatement *out)
{
    struct lapse_slot_page *page = out->lane->slots.first_page;
    for (ptrdiff_t pages = (out->end - out->start) / PAGE_SEARCH_BYTES; page && pages > 0; pages--, page = page->next)
        for (size_t i = 0; i < LAPSE_PAGE_SLOTS; i++)
            restate_slot(out, &page->slots[i]);
    out->is_complete &= !page;
}

/* In a ring, one lane may keep a range's start long after another has overwritten its end. A list of the open ids tells
 * a reader that such a range is not still open. Returns it; or NULL for its text if it would be too long, or if there
 * can be no such range. A ring's turnovers hold the recorder's lock, so they can share its memory. */
static struct lapse_wire_value list_open_ids(const struct lapse_stream *stream)
{
    static uint8_t ids[LAPSE_MAX_TEXT_BYTES];
    const struct lapse_wire_value none = { 0 };
    if (stream->lane_count < 2 || !lapse_slot_pages[0] || lapse_slot_pages[MOST_LISTED_PAGES])
        return none;
    uint8_t *end = ids;
    for (size_t number = 0; number < MOST_LISTED_PAGES; number++) {
        const struct lapse_slot_page *page = lapse_slot_pages[number];
        for (size_t i = 0; page && i < LAPSE_PAGE_SLOTS; i++) {
            uint64_t id = atomic_load_explicit(&page->slots[i].id, memory_order_relaxed);
            if (id && ids + sizeof ids - end < LAPSE_MAX_NUMBER_BYTES)
                return none;
            end = id ? lapse_put_number(end, id) : end;
        }
    }
    return lapse_wire_text((const char *)ids, (size_t)(end - ids));
}

/* The time is read before the slots are, so a range that began before it is in the list unless it has ended. */
static void put_open_ids(struct restatement *out, uint64_t *ticks)
{
    uint64_t now = writer_now(&out->lane->writer);
    *ticks = now > VISIBILITY_TICKS ? now - VISIBILITY_TICKS : 0;
    struct lapse_wire_value ids = list_open_ids(out->lane->chunks.stream);
    if (ids.text && out->end - out->at >= (ptrdiff_t)ids.number + RECORD_BYTES)
        out->at = LAPSE_PUT_RECORD(out->at, LAPSE_RECORD_OPEN_IDS, 0, NUMBER(*ticks), ids);
}

static uint64_t usual_bytes(struct lapse_extent attributes)
{
    return USUAL_RECORD_BYTES + (uint64_t)(attributes.bytes == LOST_BYTES ? 0 : attributes.bytes);
}

uint64_t lapse_checkpoint_estimate(const struct lapse_lane *lane, bool lists_ids)
{
    uint64_t bytes = 2 * RECORD_BYTES + LAPSE_THREAD_RECORD_BYTES;
    for (const struct lapse_frame *frame = lane->stack.frames + 1; frame <= lane->stack.top; frame++)
        bytes += frame->flags & LAPSE_FRAME_HAS_ATTRIBUTES ? usual_bytes(frame->attributes) : USUAL_RECORD_BYTES;
    for (const struct lapse_subtotal *each = lane->subtotals.first; each; each = each->next)
        bytes += each->use == LAPSE_SUBTOTAL_UNUSED ? 0 : USUAL_RECORD_BYTES;
    uint64_t search_bytes = 0;
    for (const struct lapse_slot_page *page = lane->slots.first_page; page && search_bytes < LAPSE_MAX_RING_CHUNK_BYTES;
         page = page->next, search_bytes += PAGE_SEARCH_BYTES)
        for (const struct lapse_range_slot *slot = page->slots; slot < page->slots + LAPSE_PAGE_SLOTS; slot++)
            if (is_restated(lane, slot, atomic_load_explicit(&slot->id, memory_order_relaxed),
                            atomic_load_explicit(&slot->flags, memory_order_relaxed)))
                bytes += usual_bytes(slot->attributes);
    bytes += lists_ids ? list_open_ids(lane->chunks.stream).number : 0;
    return bytes > search_bytes ? bytes : search_bytes;
}

struct lapse_checkpoint lapse_checkpoint_make(struct lapse_lane *lane, size_t chunk_bytes, uint64_t *open_ids_ticks)
{
    const struct lapse_scope_stack *stack = &lane->stack;
    const struct lapse_ring *ring = &lane->chunks.stream->ring;
    /* Outside a ring the earlier blocks are kept, so leaving something out only makes a reader go back further. */
    uint8_t *start = ring->bytes ? ring->checkpoint : lane->chunks.checkpoint;
    size_t most_bytes = ring->bytes                                    ? chunk_bytes / 2
                        : chunk_bytes / 4 < LAPSE_MAX_CHECKPOINT_BYTES ? chunk_bytes / 4
                                                                       : LAPSE_MAX_CHECKPOINT_BYTES;
    uint8_t *at = LAPSE_PUT_RECORD(start, LAPSE_RECORD_CHECKPOINT, 0, NUMBER(lane->writer.finished),
                                   NUMBER((uint64_t)(stack->top - stack->frames) - stack->hidden_count));
    /* Scopes get three quarters of the room, so that deep recursion can't crowd out the rest. */
    struct restatement out = { lane, start, lapse_checkpoint_put_thread(at, &lane->thread, 0),
                               start + most_bytes / 4 * 3, .is_complete = true };
    restate_scopes(&out);
    out.end = start + most_bytes;
    restate_counters(&out);
    restate_slots(&out);
    if (open_ids_ticks)
        put_open_ids(&out, open_ids_ticks);
    /* Each block says so, since any of them may come to be the oldest. */
    if (ring->bytes && !out.has_all_counters)
        out.at = LAPSE_PUT_RECORD(out.at, LAPSE_RECORD_MISTAKE, 0, NUMBER(LAPSE_MISTAKE_COUNTER_LEFT_OUT), NUMBER(1));
    return (struct lapse_checkpoint){ start, (size_t)(out.at - start), out.is_complete };
}
