/* How an event that can't take a fast path gets its lane ready, and leaves it. */
#ifndef LAPSE_RECORD_LANE_ENTRY_H
#define LAPSE_RECORD_LANE_ENTRY_H

#include "runtime/record/lane/lane.h"
#include "runtime/record/names/labels.h"

/* Brings what lane_take() returned up to date, or finds the thread a lane, and writes the thread's open loss. With
 * NULL there is nothing to give back. */
struct lapse_lane *lapse_lane_enter(struct lapse_lane *taken);

/* Writes the lane's mistakes and any switch, makes room for its next record, and gives it back. */
void lapse_lane_leave(struct lapse_lane *lane);

/* Gives the lane back after an event that leaves any turnover to the next. */
LAPSE_INLINE void lane_close(struct lapse_lane *lane)
{
    if (LAPSE_UNLIKELY(lane->writer.mistakes))
        lapse_lane_leave(lane);
    else
        lane_give_back(lane);
}

/* Whether the recording wants something new with this label. */
LAPSE_INLINE bool lane_wants(const struct lapse_lane *lane, uint32_t label)
{
    return !label_is_left_out(label) && lane_is_recording(lane);
}

/* Makes room for a record. Returns false if the lane has no chunk, and can't get one. */
bool lapse_lane_make_room(struct lapse_lane *lane);

/* Both of those. An event that is wanted, but can't be written, is counted as dropped. */
bool lapse_lane_admits(struct lapse_lane *lane, uint32_t label);

/* Counts a wanted event as dropped. `lane` may be NULL. */
void lapse_lane_drop(const struct lapse_lane *lane, uint32_t label);

struct lapse_lane *lapse_lane_open_slowly(struct lapse_lane *taken, uint32_t label);

/* Takes the lane, ready for an event with this label; or returns NULL if that is not to be written. */
LAPSE_INLINE struct lapse_lane *lane_open(uint32_t label)
{
    struct lapse_lane *lane = lane_take();
    return LAPSE_LIKELY(lane_can_start_fast(lane) && label_is_plain(label)) ? lane
                                                                            : lapse_lane_open_slowly(lane, label);
}

/* The same for a record that is written during a pause and outside the capture range too. */
struct lapse_lane *lapse_lane_open_always(bool counts_drop);

/* Writes the switch that the lane has kept, if any. Readers can tell when one is missing, so that is no drop. */
void lapse_lane_put_switch(struct lapse_lane *lane);

#endif
