/* Turnovers in a ring, where nothing is appended: a lane takes the oldest chunk of whichever lane has the most.
 * A lane with much to restate takes larger chunks, so that its checkpoints are whole and leave room for events.
 * These need the recorder's lock, and release it while they add a chunk to the file. */
#ifndef LAPSE_RECORD_LANE_RING_H
#define LAPSE_RECORD_LANE_RING_H

#include "runtime/record/lane/lane.h"

/* Starts the lane's first block. Returns false if it can get no chunk. */
bool lapse_ring_attach(struct lapse_lane *lane);

/* Starts its next one. The caller has closed the last. */
void lapse_ring_turn_over(struct lapse_lane *lane);

#endif
