/* What `lapse top` does whether or not it has a terminal: it follows the recording, and makes a frame each interval. */
#ifndef LAPSE_CLI_TOP_SESSION_H
#define LAPSE_CLI_TOP_SESSION_H

#include "tool/analyze/live/activity.h"
#include "tool/output/live.h"

struct top_session {
    const char *path;
    struct live_choices choices;
    int64_t interval_ns;
    int64_t refreshes_left;

    struct activity *activity;
    bool had_writers;
    int64_t poll_ns; /* when the next is due */
    int64_t refresh_ns;
};

/* Waits a moment for the recording, which may be starting too. Returns false after complaining. */
bool top_session_start(struct top_session *session);
void top_session_end(struct top_session *session);

/* Does what is due, and returns a new frame for the caller to free, or NULL. After the frame that says that the
 * recording has ended there are none, unless another starts. */
struct live_frame *top_session_step(struct top_session *session);

/* How long until something is due. */
int64_t top_session_wait_ns(const struct top_session *session);

#endif
