/* Keeps a stream's ticks in step with CLOCK_MONOTONIC through a suspend of the machine.
 *
 * That clock stands still in a suspend, while the processor's counter runs on or starts again from zero. A stream's
 * ticks are the counter plus a skew, which takes such a jump out. Each lane asks for a check at its first event after
 * `check_ticks`, so after a suspend it learns the new skew before it writes a time. Needs the recorder's lock. */
#ifndef LAPSE_RECORD_STREAM_TIMELINE_H
#define LAPSE_RECORD_STREAM_TIMELINE_H

#include "runtime/os/clock.h"

struct lapse_timeline {
    uint64_t skew_ticks; /* added to the clock, modulo 2^64 */
    uint64_t first_ticks;
    uint64_t check_ticks;              /* when the next check is due */
    struct lapse_os_clock_sync latest; /* with the skew, and with monotonic time as it is outside any time namespace */
    int64_t namespace_ns;              /* how far the process's time namespace is ahead */
    bool is_namespace_known;
    /* The sums of the stretches between checks that had no jump, which give the counter's rate. */
    uint64_t steady_ticks;
    uint64_t steady_ns;
};

void lapse_timeline_start(struct lapse_timeline *timeline);

/* A stream is made for its first event, but an ended scope began before that. This makes the next timeline start from
 * now instead, and returns that time. It needs no lock, but no other thread may be recording. */
uint64_t lapse_timeline_start_early(void);

enum lapse_timeline_finding {
    LAPSE_TIMELINE_STEADY,
    LAPSE_TIMELINE_JUMPED, /* the machine was suspended, or the wall clock was set */
    LAPSE_TIMELINE_BROKEN, /* the monotonic clock itself has stepped back, so `latest` is unchanged */
};

/* Reads the clocks into `latest`, and renews the skew. That never puts the present before `least_ticks`. */
enum lapse_timeline_finding lapse_timeline_check(struct lapse_timeline *timeline, uint64_t least_ticks);

/* Somewhat fewer ticks than pass in that time, since their rate is an estimate; or 0 until there is one. */
uint64_t lapse_timeline_fewest_ticks(const struct lapse_timeline *timeline, uint64_t ns);

/* Whether a check is due, as it also is once the counter has stepped back. */
static inline bool timeline_is_due(const struct lapse_timeline *timeline)
{
    uint64_t now = lapse_os_ticks() + timeline->skew_ticks;
    return now < timeline->latest.ticks || now >= timeline->check_ticks;
}

#endif
