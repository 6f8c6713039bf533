/* Opens and closes the capture range, for the scopes and ranges that have its name. */
#ifndef LAPSE_RECORD_LANE_CAPTURE_H
#define LAPSE_RECORD_LANE_CAPTURE_H

#include "runtime/record/lane/lane.h"

/* Opens the capture range if that is what `label` does, and returns whether it did. */
bool lapse_lane_open_capture(struct lapse_lane *lane, uint32_t label);

/* The lane must then be left by lapse_lane_leave(), which records the switch. */
void lapse_lane_close_capture(struct lapse_lane *lane);

#endif
