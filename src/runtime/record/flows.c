/* Flows. */
#include "runtime/os/process.h"
#include "runtime/record/note.h"

uint64_t lapse_record_flow_start(const struct lapse_event *event)
{
    struct lapse_naming naming = note_naming(event);
    struct lapse_lane *lane = lane_open(naming.label);
    if (!lane)
        return 0;
    uint64_t id = lapse_os_random() | 1, now = lapse_os_ticks();
    lane_commit(lane, LAPSE_PUT_RECORD(note_put(lane, event, &naming), LAPSE_RECORD_FLOW_START, now - lane->ticks,
                                       lapse_wire_number(naming.label & LAPSE_LABEL_ID), lapse_wire_number(id)));
    lane->ticks = now;
    lane->finished++;
    lane_close(lane);
    return id;
}

static void put_point(enum lapse_record_kind kind, uint64_t id)
{
    struct lapse_lane *lane = id ? lane_open(LAPSE_KEY_INLINE) : NULL;
    if (!lane)
        return;
    uint64_t now = lapse_os_ticks();
    lane_commit(lane, LAPSE_PUT_RECORD(lane->at, kind, now - lane->ticks, lapse_wire_number(id)));
    lane->ticks = now;
    lane->finished++;
    lane_close(lane);
}

void lapse_record_flow_step(uint64_t id)
{
    put_point(LAPSE_RECORD_FLOW_STEP, id);
}

void lapse_record_flow_end(uint64_t id)
{
    put_point(LAPSE_RECORD_FLOW_END, id);
}
