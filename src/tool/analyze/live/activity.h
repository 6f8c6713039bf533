/* The figures of a running recording over its last few seconds, in memory that depends only on how many names and
 * paths were active in them. */
#ifndef LAPSE_ANALYZE_LIVE_ACTIVITY_H
#define LAPSE_ANALYZE_LIVE_ACTIVITY_H

#include "tool/analyze/live/frame.h"

/* Times are on the caller's clock. `core_share` is as in struct follow_options. */
struct activity *activity_new(const char *folder, double core_share);
void activity_free(struct activity *activity);

/* Reads what is new. The first call only learns what is open, and starts the window. */
const struct follow_status *activity_poll(struct activity *activity, int64_t now_ns);

/* The figures up to the last poll. Each call moves the histories on. The frame must not outlast the activity. */
struct live_frame *activity_refresh(struct activity *activity);

#endif
