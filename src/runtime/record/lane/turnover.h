/* Gives a lane its first chunk, and deals with its full ones. These are for the lane's own thread. */
#ifndef LAPSE_RECORD_LANE_TURNOVER_H
#define LAPSE_RECORD_LANE_TURNOVER_H

#include "runtime/record/lane/lane.h"

/* Joins the lane to the recorder's stream, with a first chunk. */
bool lapse_lane_attach(struct lapse_lane *lane);

/* Starts the lane's next block, and records how long that took. Returns false only if the thread holds the
 * recorder's lock. */
bool lapse_lane_turn_over(struct lapse_lane *lane);

#endif
