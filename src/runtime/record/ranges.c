/* Ranges and spans: what may overlap, and end on another thread. */
#include "runtime/record/note.h"
#include "runtime/record/slots.h"

/* Fills the slot and writes the rest of the record, whose time ends at `out`. */
LAPSE_INLINE uint64_t put_start(struct lapse_lane *lane, struct lapse_slot *slot, uint8_t *out, uint32_t label,
                                uint32_t flags, uint64_t parent)
{
    uint64_t id = slot->last_id;
    slot->era = lane->era;
    slot->ticks = lane->ticks;
    slot->label = label;
    atomic_store_explicit(&slot->flags, flags, memory_order_relaxed);
    out = slot_put_id(lane, lapse_put_number(out, label), id);
    if (flags & LAPSE_SLOT_SPAN) {
        slot->parent = parent = slot_wire_id(parent);
        out = lapse_put_signed(out, parent ? (int64_t)(parent - id) : 0);
    }
    lane_commit(lane, out);
    return slot_open(slot, id);
}

LAPSE_INLINE enum lapse_record_kind start_code(uint32_t flags)
{
    return flags & LAPSE_SLOT_SPAN ? LAPSE_RECORD_NEAR_SPAN_NEW : LAPSE_RECORD_NEAR_RANGE_START;
}

static uint64_t start_in_any_slot(struct lapse_lane *lane, const struct lapse_event *note,
                                  const struct lapse_naming *naming, uint32_t flags, uint64_t parent)
{
    struct lapse_slot *slot = slot_take(lane);
    if (!slot) {
        if (flags & LAPSE_SLOT_TRIGGER)
            lapse_lane_untrigger(lane);
        lapse_state_drop();
        return LAPSE_ID_UNRECORDED;
    }
    if (flags & LAPSE_SLOT_HIDDEN) {
        slot->era = lane->era;
        atomic_store_explicit(&slot->flags, flags, memory_order_relaxed);
        return slot_open(slot, slot->last_id);
    }
    uint8_t *out = note_put(lane, note, naming);
    slot->kept = lane_keep(lane, out);
    return put_start(lane, slot, lane_stamp(lane, out, start_code(flags)), naming->label & LAPSE_LABEL_ID, flags,
                     parent);
}

/* Turns are matched by id, so even spans that are not recorded need distinct ones. */
static uint64_t unrecorded_id(struct lapse_lane *lane)
{
    return LAPSE_ID_UNRECORDED | ++lane->last_token;
}

LAPSE_NOINLINE static uint64_t start_slowly(const struct lapse_event *note, uint32_t flags, uint64_t parent)
{
    struct lapse_naming naming = note_naming(note);
    struct lapse_lane *lane = lapse_lane_enter(lane_take());
    if (!lane) {
        if (!(naming.label & LAPSE_LABEL_EXCLUDED))
            lapse_state_drop();
        return LAPSE_ID_UNRECORDED;
    }
    if (!(flags & LAPSE_SLOT_SPAN) && lapse_lane_trigger(lane, naming.label))
        flags |= LAPSE_SLOT_TRIGGER;
    if (!lapse_lane_admits(lane, naming.label))
        flags |= LAPSE_SLOT_HIDDEN;
    bool needs_slot = !(flags & LAPSE_SLOT_HIDDEN) || flags & LAPSE_SLOT_TRIGGER;
    uint64_t id = needs_slot ? start_in_any_slot(lane, note, &naming, flags, parent) : unrecorded_id(lane);
    lane_close(lane);
    return id;
}

LAPSE_INLINE struct lapse_slot *take_slot_fast(struct lapse_lane *lane, lapse_label label)
{
    return LAPSE_LIKELY(lane_is_fast(lane) && label_is_plain(label)) ? slot_take_from_page(lane) : NULL;
}

LAPSE_INLINE uint64_t start(const struct lapse_event *note, uint32_t flags, uint64_t parent)
{
    static const struct lapse_naming unnamed;
    lapse_label label = note_label(note);
    struct lapse_lane *lane = lane_take();
    struct lapse_slot *slot = take_slot_fast(lane, label);
    if (LAPSE_UNLIKELY(!slot)) {
        lane_give_back(lane);
        return start_slowly(note, flags, parent);
    }
    uint8_t *out = note_put(lane, note, &unnamed);
    slot->kept = lane_keep(lane, out);
    uint8_t *stamped = lane_stamp_fast(lane, out, start_code(flags));
    out = LAPSE_LIKELY(stamped) ? stamped : lane_stamp(lane, out, start_code(flags));
    uint64_t id = put_start(lane, slot, out, label, flags, parent);
    lane_close(lane);
    return id;
}

uint64_t lapse_record_range_start(const struct lapse_event *note)
{
    return start(note, 0, 0);
}

uint64_t lapse_record_span_new(const struct lapse_event *note, uint64_t parent)
{
    return start(note, LAPSE_SLOT_SPAN, parent);
}

LAPSE_NOINLINE static uint64_t start_painted_slowly(lapse_label label, struct lapse_style paint,
                                                    struct lapse_value payload)
{
    struct lapse_event note = note_of_paint(label, paint, payload);
    return lapse_record_range_start(&note);
}

uint64_t lapse_record_range_start_styled(lapse_label label, struct lapse_style paint, struct lapse_value payload)
{
    const struct lapse_event note = note_of_paint(label, paint, payload);
    struct lapse_lane *lane = lane_take();
    struct lapse_slot *slot = take_slot_fast(lane, label);
    uint8_t *out = NULL;
    if (LAPSE_LIKELY(slot)) {
        out = note_put_plain(lane->at, &note);
        slot->kept = lane_keep(lane, out);
        out = lane_stamp_fast(lane, out, start_code(0));
    }
    if (LAPSE_UNLIKELY(!out)) {
        lane_give_back(lane);
        return start_painted_slowly(label, paint, payload);
    }
    uint64_t id = put_start(lane, slot, out, label, 0, 0);
    lane_give_back(lane);
    return id;
}

LAPSE_INLINE enum lapse_record_kind end_code(bool is_span)
{
    return is_span ? LAPSE_RECORD_NEAR_SPAN_CLOSE : LAPSE_RECORD_NEAR_RANGE_END;
}

static void put_end(struct lapse_lane *lane, uint64_t id, bool is_span, const struct lapse_event *note)
{
    uint64_t now = lapse_os_ticks();
    uint8_t *out = note ? note_put(lane, note, &(struct lapse_naming){ 0 }) : lane->at;
    lane_commit(lane, slot_put_id(lane, lane_stamp_at(lane, out, end_code(is_span), now, false), id));
    lane->finished += !is_span;
}

LAPSE_NOINLINE static void end_slowly(struct lapse_lane *taken, struct lapse_slot *slot, uint64_t id, uint32_t flags,
                                      const struct lapse_event *note)
{
    struct lapse_lane *lane = lapse_lane_enter(taken);
    bool is_current = lane && slot->era == lane->era;
    if (is_current && !(flags & LAPSE_SLOT_HIDDEN) && (lane->block || lapse_lane_make_room(lane)))
        put_end(lane, id, flags & LAPSE_SLOT_SPAN, note);
    else if ((is_current || !lane) && !(flags & LAPSE_SLOT_HIDDEN))
        lapse_state_drop();
    if (is_current && flags & LAPSE_SLOT_TRIGGER)
        lapse_lane_untrigger(lane);
    slot_free(slot);
    if (lane)
        lapse_lane_leave(lane);
}

LAPSE_INLINE void end(uint64_t id, bool is_span, const struct lapse_event *note, bool is_at_once)
{
    if (!id || id >> 62 == LAPSE_ID_UNRECORDED >> 62)
        return;
    struct lapse_slot *slot = slot_find(id);
    uint32_t flags = slot ? atomic_load_explicit(&slot->flags, memory_order_relaxed) : 0;
    if (LAPSE_UNLIKELY(!slot || (bool)(flags & LAPSE_SLOT_SPAN) != is_span)) {
        lapse_record_mistake(is_span ? LAPSE_MISTAKE_SPAN_MISUSE : LAPSE_MISTAKE_UNKNOWN_RANGE);
        return;
    }
    struct lapse_lane *lane = lane_take();
    bool is_usual = !note && lane_is_fast(lane) && slot->era == lane->era && !(flags & LAPSE_SLOT_HIDDEN);
    uint8_t *out = LAPSE_LIKELY(is_usual) ? lane_stamp_next(lane, end_code(is_span), is_at_once) : NULL;
    if (LAPSE_UNLIKELY(!out)) {
        end_slowly(lane, slot, id, flags, note);
        return;
    }
    lane_commit(lane, slot_put_id(lane, out, id));
    lane->finished += !is_span;
    slot_free(slot);
    lane_give_back(lane);
}

void lapse_record_range_end(uint64_t id)
{
    end(id, false, NULL, false);
}

void lapse_record_range_end_with(uint64_t id, const struct lapse_field *fields, size_t count)
{
    end(id, false, &(struct lapse_event){ .fields = fields, .field_count = count }, false);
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
    struct lapse_slot *slot = slot_wire_id(id) ? slot_find(id) : NULL;
    struct lapse_lane *lane = slot ? lapse_lane_enter(lane_take()) : NULL;
    if (!lane)
        return;
    if (slot->era == lane->era && lapse_lane_make_room(lane)) {
        uint8_t *out = lane_stamp(lane, note_put(lane, changes, &(struct lapse_naming){ 0 }), LAPSE_RECORD_SPAN_AMEND);
        lane_commit(lane, lapse_put_number(out, id));
        atomic_store_explicit(&slot->flags, LAPSE_SLOT_SPAN | LAPSE_SLOT_AMENDED, memory_order_relaxed);
    }
    lane_close(lane);
}
