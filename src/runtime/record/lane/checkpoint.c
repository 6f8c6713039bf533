/* Restates a lane's open scopes, counters, ranges and spans. Their attributes are copied from the chunk that is ending,
 * so an event need keep no copy of its own. */
#include "runtime/record/lane/checkpoint.h"

#include "runtime/record/stream/stream.h"

enum {
    RECORD_BYTES = 48, /* the most that a record here takes, without attributes */
    MOST_SLOT_PAGES = 64,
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
        if (!(frame->flags & LAPSE_FRAME_HAS_ATTRIBUTES))
            frame->attributes.bytes = 0;
        if (frame->flags & LAPSE_FRAME_HIDDEN || !(fits = copy_attributes(out, &frame->attributes, fits)))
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
    out->is_complete &= !lane->subtotals.has_untracked;
    for (const struct lapse_subtotal *each = lane->subtotals.first; each; each = each->next) {
        if (each->use == LAPSE_SUBTOTAL_UNUSED || !has_room(out, 0))
            continue;
        bool was_set = each->set_ticks >= lane->chunks.stream->entries.timeline.first_ticks;
        unsigned set_here = each->use == LAPSE_SUBTOTAL_SET ? LAPSE_COUNTER_SET_HERE : 0;
        uint64_t set_ticks = was_set && each->set_ticks < lane->writer.ticks ? each->set_ticks : lane->writer.ticks;
        out->at = LAPSE_PUT_RECORD(out->at, LAPSE_RECORD_COUNTER, 0, NUMBER(each->label),
                                   NUMBER(was_set ? LAPSE_COUNTER_WAS_SET | set_here : 0), age(out, set_ticks),
                                   lapse_wire_real(each->value), lapse_wire_real(each->sum));
    }
}

static void restate_slot(struct restatement *out, struct lapse_range_slot *slot)
{
    uint64_t id = atomic_load_explicit(&slot->id, memory_order_relaxed);
    uint32_t flags = atomic_load_explicit(&slot->flags, memory_order_relaxed);
    if (!id || slot->generation != out->lane->settings.generation || flags & LAPSE_SLOT_HIDDEN ||
        !copy_attributes(out, &slot->attributes, true))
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
    for (int pages = 0; page && pages < MOST_SLOT_PAGES; pages++, page = page->next)
        for (size_t i = 0; i < LAPSE_PAGE_SLOTS; i++)
            restate_slot(out, &page->slots[i]);
    out->is_complete &= !page;
}

/* In a ring, one lane may keep a range's start long after another has overwritten its end. This list tells a reader
 * that such a range is not still open. It is left out if it is too long, or if there can be no such range. */
static void list_open_ids(struct restatement *out, uint64_t ticks)
{
    if (out->lane->chunks.stream->lane_count < 2 || !lapse_slot_pages[0] || lapse_slot_pages[MOST_LISTED_PAGES] ||
        out->end - out->at < RECORD_BYTES)
        return;
    /* A ring's turnovers hold the recorder's lock, so they can share this. */
    static uint8_t ids[LAPSE_MAX_CHECKPOINT_BYTES];
    uint8_t *end = ids;
    const uint8_t *limit = ids + (out->end - out->at - RECORD_BYTES);
    for (size_t number = 0; number < MOST_LISTED_PAGES; number++) {
        const struct lapse_slot_page *page = lapse_slot_pages[number];
        for (size_t i = 0; page && i < LAPSE_PAGE_SLOTS; i++) {
            uint64_t id = atomic_load_explicit(&page->slots[i].id, memory_order_relaxed);
            if (id && limit - end < LAPSE_MAX_NUMBER_BYTES)
                return;
            end = id ? lapse_put_number(end, id) : end;
        }
    }
    out->at = LAPSE_PUT_RECORD(out->at, LAPSE_RECORD_OPEN_IDS, 0, NUMBER(ticks),
                               lapse_wire_text((const char *)ids, (size_t)(end - ids)));
}

struct lapse_checkpoint lapse_checkpoint_make(struct lapse_lane *lane, size_t most_bytes, uint64_t *open_ids_ticks)
{
    const struct lapse_scope_stack *stack = &lane->stack;
    uint8_t *start = lane->chunks.checkpoint;
    most_bytes = most_bytes < LAPSE_MAX_CHECKPOINT_BYTES ? most_bytes : LAPSE_MAX_CHECKPOINT_BYTES;
    uint8_t *at = LAPSE_PUT_RECORD(start, LAPSE_RECORD_CHECKPOINT, 0, NUMBER(lane->writer.finished),
                                   NUMBER((uint64_t)(stack->top - stack->frames) - stack->hidden_count));
    /* Scopes get three quarters of the room, so that deep recursion can't crowd out the rest. */
    struct restatement out = { lane, start, lapse_checkpoint_put_thread(at, &lane->thread, 0),
                               start + most_bytes / 4 * 3, true };
    restate_scopes(&out);
    out.end = start + most_bytes;
    restate_counters(&out);
    restate_slots(&out);
    if (open_ids_ticks) {
        uint64_t now = writer_now(&lane->writer);
        list_open_ids(&out, *open_ids_ticks = now > VISIBILITY_TICKS ? now - VISIBILITY_TICKS : 0);
    }
    return (struct lapse_checkpoint){ (size_t)(out.at - start), out.is_complete };
}
