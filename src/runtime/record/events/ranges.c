/* Ranges and spans: what may overlap, and end on another thread. */
#include "runtime/record/events/excluded.h"
#include "runtime/record/lane/capture.h"

/* Fills in the slot of something whose attributes end at `out`, and opens it. This comes before the clock is read, so
 * that a ring's list of open ids has all that began before the list's time. */
LAPSE_INLINE uint64_t open_slot(struct lapse_lane *lane, struct lapse_range_slot *slot, const uint8_t *out,
                                uint32_t label, uint32_t flags)
{
    slot->attributes = writer_pending(&lane->writer, out);
    slot->generation = lane->settings.generation;
    slot->label = label;
    atomic_store_explicit(&slot->flags, flags, memory_order_relaxed);
    return slot_open(slot);
}

LAPSE_INLINE void put_start(struct lapse_writer *writer, struct lapse_range_slot *slot, uint8_t *out, uint64_t dt,
                            uint32_t label, uint64_t id, bool is_span, uint64_t parent)
{
    slot->ticks = writer->ticks;
    if (is_span) {
        slot->parent = parent = slot_recorded_id(parent);
        WRITER_PUT(writer, out, LAPSE_RECORD_NEAR_SPAN_NEW, dt, lapse_wire_number(label), writer_id_step(writer, id),
                   lapse_wire_number(parent ? parent - id : 0));
    } else {
        WRITER_PUT(writer, out, LAPSE_RECORD_NEAR_RANGE_START, dt, lapse_wire_number(label),
                   writer_id_step(writer, id));
    }
}

LAPSE_INLINE uint64_t start_in(struct lapse_lane *lane, struct lapse_range_slot *slot, const struct lapse_event *event,
                               const struct lapse_event_name *name, uint32_t label, uint32_t flags, uint64_t parent)
{
    uint8_t *out = put_attributes(lane, event, name);
    uint64_t id = open_slot(lane, slot, out, label, flags);
    uint64_t dt = lane_reach_now(lane, &out, label);
    slot->attributes.offset = lane->writer.length;
    put_start(&lane->writer, slot, out, dt, label, id, flags & LAPSE_SLOT_SPAN, parent);
    return id;
}

static uint64_t start_in_any_slot(struct lapse_lane *lane, const struct lapse_event *event,
                                  const struct lapse_event_name *name, uint32_t flags, uint64_t parent)
{
    struct lapse_range_slot *slot = slot_take(&lane->slots);
    if (!slot) {
        if (flags & LAPSE_SLOT_CAPTURES)
            lapse_lane_close_capture(lane);
        lapse_state_drop();
        return LAPSE_ID_UNRECORDED;
    }
    if (!(flags & LAPSE_SLOT_HIDDEN) && held_is_wanted(lane, name->text)) {
        uint8_t *out = put_attributes(lane, event, name);
        uint64_t id = open_slot(lane, slot, out, name->label & LAPSE_LABEL_ID, flags);
        lapse_held_put_slot(lane, out, slot, parent);
        return id;
    }
    if (!(flags & LAPSE_SLOT_HIDDEN))
        return start_in(lane, slot, event, name, name->label & LAPSE_LABEL_ID, flags, parent);
    slot->generation = lane->settings.generation;
    atomic_store_explicit(&slot->flags, flags, memory_order_relaxed);
    return slot_open(slot);
}

LAPSE_NOINLINE static uint64_t start_slowly(const struct lapse_event *event, uint32_t flags, uint64_t parent)
{
    struct lapse_event_name name = event_name(event);
    struct lapse_lane *lane = lapse_lane_enter(lane_take());
    if (!lane) {
        lapse_lane_drop(NULL, name.label);
        return LAPSE_ID_UNRECORDED;
    }
    if (!(flags & LAPSE_SLOT_SPAN) && lapse_lane_open_capture(lane, name.label))
        flags |= LAPSE_SLOT_CAPTURES;
    if (!lapse_lane_admits(lane, name.label))
        flags |= LAPSE_SLOT_HIDDEN;
    /* Turns are matched by id, so even a span that is not recorded needs a distinct one. */
    bool needs_slot = !(flags & LAPSE_SLOT_HIDDEN) || flags & LAPSE_SLOT_CAPTURES;
    uint64_t id = needs_slot ? start_in_any_slot(lane, event, &name, flags, parent)
                             : LAPSE_ID_UNRECORDED | ++lane->stack.last_token;
    lane_close(lane);
    return id;
}

/* For a name that is left out. Gives the lane back. */
LAPSE_INLINE uint64_t start_unrecorded(struct lapse_lane *lane)
{
    uint64_t id = LAPSE_ID_UNRECORDED | ++lane->stack.last_token;
    lane_give_back(lane);
    return id;
}

LAPSE_INLINE struct lapse_range_slot *take_slot_fast(struct lapse_lane *lane, lapse_label label)
{
    return LAPSE_LIKELY(lane_can_start_fast(lane) && label_is_plain(label)) ? slot_take_from_page(&lane->slots) : NULL;
}

LAPSE_INLINE uint64_t start(const struct lapse_event *event, uint32_t flags, uint64_t parent)
{
    lapse_label label = event_label(event);
    struct lapse_lane *lane = lane_take();
    struct lapse_range_slot *slot = take_slot_fast(lane, label);
    if (LAPSE_UNLIKELY(!slot))
        return can_hide_fast(lane, label) ? start_unrecorded(lane)
                                          : (lane_give_back(lane), start_slowly(event, flags, parent));
    uint64_t id = start_in(lane, slot, event, NULL, label, flags, parent);
    lane_close(lane);
    return id;
}

uint64_t lapse_record_range_start(const struct lapse_event *event)
{
    return start(event, 0, 0);
}

uint64_t lapse_record_span_new(const struct lapse_event *event, uint64_t parent)
{
    return start(event, LAPSE_SLOT_SPAN, parent);
}

LAPSE_NOINLINE static uint64_t start_styled_slowly(lapse_label label, struct lapse_style style,
                                                   struct lapse_value payload)
{
    struct lapse_event event = event_of_style(label, style, payload);
    return start_slowly(&event, 0, 0);
}

uint64_t lapse_record_range_start_styled(lapse_label label, struct lapse_style style, struct lapse_value payload)
{
    const struct lapse_event event = event_of_style(label, style, payload);
    struct lapse_lane *lane = lane_take();
    struct lapse_range_slot *slot = take_slot_fast(lane, label);
    if (LAPSE_LIKELY(slot)) {
        uint8_t *out = put_fixed_attributes(writer_next(&lane->writer), &event);
        uint64_t id = open_slot(lane, slot, out, label, 0), dt;
        if (writer_advance_fast(&lane->writer, LAPSE_SHORT_SCOPE_TICKS, &dt)) {
            put_start(&lane->writer, slot, out, dt, label, id, false, 0);
            lane_give_back(lane);
            return id;
        }
        slot_free(slot);
    }
    if (can_hide_fast(lane, label))
        return start_unrecorded(lane);
    lane_give_back(lane);
    return start_styled_slowly(label, style, payload);
}

LAPSE_INLINE void put_end(struct lapse_writer *writer, uint8_t *out, uint64_t dt, uint64_t id, bool is_span)
{
    if (is_span)
        WRITER_PUT(writer, out, LAPSE_RECORD_NEAR_SPAN_CLOSE, dt, writer_id_step(writer, id));
    else
        WRITER_PUT(writer, out, LAPSE_RECORD_NEAR_RANGE_END, dt, writer_id_step(writer, id));
}

LAPSE_NOINLINE static void end_slowly(struct lapse_lane *taken, struct lapse_range_slot *slot, uint64_t id,
                                      uint32_t flags, const struct lapse_event *event)
{
    struct lapse_lane *lane = lapse_lane_enter(taken);
    bool is_current = lane && slot->generation == lane->settings.generation;
    bool is_hidden = flags & LAPSE_SLOT_HIDDEN ||
                     (is_current && held_is_any(lane) && lapse_held_take_back(lane, id, writer_now(&lane->writer)));
    if (is_current && !is_hidden && (lane->writer.block || lapse_lane_make_room(lane))) {
        uint64_t now = writer_now(&lane->writer);
        /* The slack has room for the end, but not for attributes as well. */
        uint8_t *out =
            event && lapse_lane_make_room(lane) ? put_attributes(lane, event, NULL) : writer_next(&lane->writer);
        uint64_t dt = lane_reach(lane, &out, now, LAPSE_MOMENT_BEFORE, slot->label);
        put_end(&lane->writer, out, dt, id, flags & LAPSE_SLOT_SPAN);
    } else if ((is_current || !lane) && !is_hidden) {
        lapse_state_drop();
    }
    if (is_current && flags & LAPSE_SLOT_CAPTURES)
        lapse_lane_close_capture(lane);
    slot_free(slot);
    if (lane)
        lapse_lane_leave(lane);
}

/* With `is_at_once`, it takes the time of the lane's last record. */
LAPSE_INLINE void end(uint64_t id, bool is_span, const struct lapse_event *event, bool is_at_once)
{
    if (!id || id >> 62 == LAPSE_ID_UNRECORDED >> 62)
        return;
    struct lapse_range_slot *slot = slot_find(id);
    uint32_t flags = slot ? atomic_load_explicit(&slot->flags, memory_order_relaxed) : 0;
    if (LAPSE_UNLIKELY(!slot || (bool)(flags & LAPSE_SLOT_SPAN) != is_span)) {
        lapse_record_mistake(is_span ? LAPSE_MISTAKE_SPAN_MISUSE : LAPSE_MISTAKE_UNKNOWN_RANGE);
        return;
    }
    struct lapse_lane *lane = lane_take();
    uint64_t dt = 0;
    if (LAPSE_UNLIKELY(event || !lane_can_end_fast(lane) || slot->generation != lane->settings.generation ||
                       flags & (LAPSE_SLOT_HIDDEN | LAPSE_SLOT_CAPTURES) ||
                       (!is_at_once && !writer_advance_fast(&lane->writer, LAPSE_SHORT_SCOPE_TICKS, &dt)))) {
        end_slowly(lane, slot, id, flags, event);
        return;
    }
    put_end(&lane->writer, writer_next(&lane->writer), dt, id, is_span);
    slot_free(slot);
    lane_give_back(lane);
}

void lapse_record_range_end(uint64_t id)
{
    end(id, false, NULL, false);
}

void lapse_record_range_end_with(uint64_t id, const struct lapse_event *changes)
{
    end(id, false, changes, false);
}

void lapse_record_span_close(uint64_t id)
{
    end(id, true, NULL, false);
}

void lapse_record_span_close_at_once(uint64_t id)
{
    end(id, true, NULL, true);
}

void lapse_record_span_amend(uint64_t id, const struct lapse_event *changes)
{
    struct lapse_range_slot *slot = slot_recorded_id(id) ? slot_find(id) : NULL;
    struct lapse_lane *lane = slot ? lapse_lane_enter(lane_take()) : NULL;
    if (!lane)
        return;
    if (slot->generation == lane->settings.generation && lapse_lane_make_room(lane)) {
        PUT_EVENT(lane, changes, NULL, LAPSE_RECORD_SPAN_AMEND, lapse_wire_number(id));
        atomic_store_explicit(&slot->flags, LAPSE_SLOT_SPAN | LAPSE_SLOT_AMENDED, memory_order_relaxed);
    }
    lane_close(lane);
}
