/* Counts a mistake that the program has made in annotating. */
#include "runtime/record/events.h"
#include "runtime/record/lane/entry.h"

void lapse_record_mistake(enum lapse_mistake mistake)
{
    if (!(__atomic_load_n(&lapse_gate, __ATOMIC_RELAXED) & LAPSE_GATE_RECORD))
        return;
    struct lapse_lane *lane = lapse_lane_enter(lane_take());
    if (!lane)
        return;
    lane->writer.mistakes |= 1U << mistake;
    lapse_lane_leave(lane);
}
