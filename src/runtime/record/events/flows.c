/* Flows. The recorder keeps nothing for one: its points share an id, and a reader joins them. */
#include "runtime/os/process.h"
#include "runtime/record/events/attributes.h"

/* Each lane counts up from a random start, so no two threads or processes need agree on anything. */
static uint64_t next_id(struct lapse_lane *lane)
{
    if (LAPSE_UNLIKELY(!lane->last_flow_id)) {
        struct lapse_os_uninterrupted saved;
        lapse_os_uninterrupted_begin(&saved);
        lane->last_flow_id = lapse_os_random() >> 2 | 1;
        lapse_os_uninterrupted_end(&saved);
    }
    return lane->last_flow_id += 2;
}

uint64_t lapse_record_flow_start(const struct lapse_event *event)
{
    struct lapse_event_name name = event_name(event);
    struct lapse_lane *lane = lane_open(name.label);
    if (!lane)
        return 0;
    uint64_t id = next_id(lane);
    PUT_EVENT(lane, event, &name, LAPSE_RECORD_FLOW_START, wire_label(name.label), lapse_wire_number(id));
    lane_close(lane);
    return id;
}

LAPSE_INLINE void put_point(struct lapse_lane *lane, enum lapse_record_kind kind, uint64_t id)
{
    if (!lane)
        return;
    uint64_t dt = lane_advance(lane);
    WRITER_PUT(&lane->writer, writer_next(&lane->writer), kind, dt, lapse_wire_number(id));
    lane_close(lane);
}

void lapse_record_flow_step(uint64_t id)
{
    enum { ANY_PLAIN_LABEL = 1 };
    put_point(id ? lane_open(ANY_PLAIN_LABEL) : NULL, LAPSE_RECORD_FLOW_STEP, id);
}

/* Like anything else that began while recording, a flow gets its true end. */
void lapse_record_flow_end(uint64_t id)
{
    put_point(id ? lapse_lane_open_always(true) : NULL, LAPSE_RECORD_FLOW_END, id);
}
