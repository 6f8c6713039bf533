/* Events that are whole in one record: marks, intervals, and the names of objects and threads. */
#include "runtime/record/events/attributes.h"
#include "runtime/record/lane/threads.h"

void lapse_record_mark(const struct lapse_event *event)
{
    struct lapse_event_name name = event_name(event);
    struct lapse_lane *lane = lane_open(name.label);
    if (!lane)
        return;
    PUT_EVENT(lane, event, &name, LAPSE_RECORD_MARK, wire_label(name.label));
    lane_close(lane);
}

void lapse_record_interval(const struct lapse_event *event, lapse_label track, uint64_t start_ns, uint64_t end_ns)
{
    struct lapse_event_name name = event_name(event);
    struct lapse_lane *lane = lane_open(name.label);
    if (!lane)
        return;
    struct lapse_writer *writer = &lane->writer;
    if (end_ns < start_ns) {
        writer->mistakes |= 1U << LAPSE_MISTAKE_BAD_ATTRIBUTE;
        end_ns = start_ns;
    }
    uint8_t *out = lapse_put_track_name(writer, put_attributes(lane, event, &name), &track);
    uint64_t dt = lane_advance(lane);
    uint64_t now_ns = lapse_os_clock_is_counter() ? lapse_os_monotonic_ns() : writer->ticks - writer->skew_ticks;
    writer->block_flags |= LAPSE_BLOCK_PAST;
    WRITER_PUT(writer, out, LAPSE_RECORD_INTERVAL, dt, wire_label(name.label), wire_label(track),
               lapse_wire_number(now_ns - start_ns), lapse_wire_number(end_ns - start_ns));
    lapse_lane_leave(lane);
}

/* Names are written during a pause and outside the capture range too, since later events need them. */

void lapse_record_resource(const struct lapse_event *event, uint32_t nvtx_type, uint64_t id, bool released)
{
    struct lapse_event_name name = event_name(event);
    if (!name.label)
        lapse_state_drop();
    struct lapse_lane *lane = name.label && !label_is_left_out(name.label) ? lapse_lane_open_always(true) : NULL;
    if (!lane)
        return;
    PUT_EVENT(lane, event, &name, LAPSE_RECORD_RESOURCE, wire_label(name.label), lapse_wire_number(nvtx_type),
              lapse_wire_number(id), lapse_wire_number(released));
    lane_close(lane);
}

void lapse_record_thread_name(uint64_t kernel_id, const char *name, size_t name_bytes)
{
    uint32_t thread_id = kernel_id ? (uint32_t)kernel_id : lapse_os_thread_id();
    bool is_cut = name_bytes > LAPSE_THREAD_NAME_BYTES;
    struct lapse_wire_value text = lapse_wire_text(name, is_cut ? LAPSE_THREAD_NAME_BYTES : name_bytes);
    struct lapse_lane *lane = lapse_lane_open_always(false);
    struct lapse_os_uninterrupted saved;
    if (lapse_state_lock(&saved)) {
        lapse_threads_name(thread_id, text.text, (size_t)text.number);
        lapse_state_unlock(&saved);
    }
    if (!lane)
        return;
    uint64_t dt = lane_advance(lane);
    WRITER_PUT(&lane->writer, writer_next(&lane->writer), LAPSE_RECORD_THREAD_NAME, dt, lapse_wire_number(thread_id),
               text);
    lane->writer.mistakes |= (uint32_t)is_cut << LAPSE_MISTAKE_CUT_TO_LIMIT;
    /* The record may have used up the slack that the next one counts on. */
    lapse_lane_leave(lane);
}
