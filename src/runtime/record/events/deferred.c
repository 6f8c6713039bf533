/* Events that are told after they happened. Each is whole in one record, and the recorder keeps nothing of it. */
#include "runtime/record/events/attributes.h"

/* Writes the attributes, and returns where the record goes. The block's header says at once that it holds such a
 * record, since a reader must know that before it starts, even of a block that was never filled. */
LAPSE_INLINE uint8_t *prepare(struct lapse_lane *lane, const struct lapse_event *event,
                              const struct lapse_event_name *name)
{
    uint8_t *out = put_attributes(lane, event, name);
    struct lapse_writer *writer = &lane->writer;
    if (LAPSE_UNLIKELY(!(writer->block_flags & LAPSE_BLOCK_DEFERS))) {
        writer->block_flags |= LAPSE_BLOCK_DEFERS | LAPSE_BLOCK_PAST;
        __atomic_store_n(&writer->block->flags, writer->block_flags, __ATOMIC_RELAXED);
    }
    return out;
}

/* An end before its start is a mistake, and gives no length. A time may lie before the clock's zero. */
LAPSE_INLINE struct lapse_wire_value length_of(struct lapse_writer *writer, uint64_t start, uint64_t end)
{
    if (LAPSE_LIKELY((int64_t)(end - start) >= 0))
        return lapse_wire_number(end - start);
    writer->mistakes |= 1U << LAPSE_MISTAKE_BAD_ATTRIBUTE;
    return lapse_wire_number(0);
}

void lapse_record_ended_scope(const struct lapse_event *event, uint64_t start_ticks, uint64_t end_ticks)
{
    struct lapse_event_name name = event_name(event);
    struct lapse_lane *lane = lane_open(name.label);
    if (!lane)
        return;
    struct lapse_writer *writer = &lane->writer;
    uint8_t *out = prepare(lane, event, &name);
    uint64_t end = end_ticks + writer->skew_ticks;
    uint64_t dt =
        lane_reach(lane, &out, end >= writer->ticks ? end : writer_now(writer), LAPSE_MOMENT_GIVEN, name.label);
    end = end_ticks + writer->skew_ticks; /* which a suspend has just changed, if there was one */
    WRITER_PUT(writer, out, LAPSE_RECORD_ENDED_SCOPE, dt, wire_label(name.label),
               lapse_wire_number(writer->ticks > end ? writer->ticks - end : 0),
               length_of(writer, start_ticks, end_ticks));
    lane_close(lane);
}

void lapse_record_deferred(const struct lapse_event *event, enum lapse_deferred_form form, struct lapse_venue venue,
                           uint64_t start_ns, uint64_t end_ns)
{
    struct lapse_event_name name = event_name(event);
    struct lapse_lane *lane = lane_open(name.label);
    if (!lane)
        return;
    uint8_t *out = lapse_put_track_name(&lane->writer, prepare(lane, event, &name), &venue.track);
    struct lapse_wire_value length = form >= LAPSE_DEFERRED_PUSH   ? lapse_wire_number(end_ns)
                                     : form == LAPSE_DEFERRED_MARK ? lapse_wire_number(0)
                                                                   : length_of(&lane->writer, start_ns, end_ns);
    uint64_t dt = lane_advance(lane);
    WRITER_PUT(&lane->writer, out, LAPSE_RECORD_DEFERRED, dt, wire_label(name.label), lapse_wire_number(form),
               lapse_wire_number(start_ns), length, wire_label(venue.track), lapse_wire_number(venue.kernel_id));
    lapse_lane_leave(lane);
}

void lapse_record_deferred_sample(const struct lapse_event *event, uint64_t time_ns, double amount, bool is_delta)
{
    struct lapse_event_name name = event_name(event);
    struct lapse_lane *lane = lane_open(name.label);
    if (!lane)
        return;
    uint8_t *out = prepare(lane, event, &name);
    uint64_t dt = lane_advance(lane);
    WRITER_PUT(&lane->writer, out, LAPSE_RECORD_DEFERRED_SAMPLE, dt, wire_label(name.label),
               lapse_wire_number(is_delta), lapse_wire_number(time_ns), lapse_wire_real(amount));
    /* Its place among the counter's sets is known only to a reader, so a ring can't restate it. */
    lane->subtotals.has_untracked |= is_delta;
    lane_close(lane);
}
