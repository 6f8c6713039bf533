#include "runtime/record/stream/timeline.h"

#include "runtime/os/process.h"

/* Shorter than any suspend. */
enum { CHECK_PERIOD_NS = 50000000 };

static struct lapse_os_clock_sync early_start; /* zeros, unless it waits for the next timeline */

static struct lapse_os_clock_sync adjusted(const struct lapse_timeline *timeline, struct lapse_os_clock_sync sync)
{
    sync.ticks += timeline->skew_ticks;
    sync.monotonic_ns -= (uint64_t)timeline->namespace_ns;
    return sync;
}

static struct lapse_os_clock_sync read_clocks(const struct lapse_timeline *timeline)
{
    return adjusted(timeline, lapse_os_clock_sync());
}

uint64_t lapse_timeline_start_early(void)
{
    early_start = lapse_os_clock_sync();
    return early_start.ticks;
}

void lapse_timeline_start(struct lapse_timeline *timeline)
{
    timeline->is_namespace_known = lapse_os_monotonic_offset(&timeline->namespace_ns);
    timeline->latest = early_start.ticks ? adjusted(timeline, early_start) : read_clocks(timeline);
    early_start.ticks = 0;
    timeline->first_ticks = timeline->check_ticks = timeline->latest.ticks;
}

static uint64_t ticks_in(const struct lapse_timeline *timeline, uint64_t ns)
{
    double rate = timeline->steady_ns ? (double)timeline->steady_ticks / (double)timeline->steady_ns : 1;
    return (uint64_t)((double)ns * (lapse_os_clock_rate() ? (double)lapse_os_clock_rate() / 1e9 : rate));
}

uint64_t lapse_timeline_fewest_ticks(const struct lapse_timeline *timeline, uint64_t ns)
{
    const uint64_t most_ns = UINT64_C(1) << 56; /* years, whose ticks still fit */
    ns = ns < most_ns ? ns : most_ns;
    return timeline->steady_ns ? ticks_in(timeline, ns - ns / 16) : 0;
}

static bool has_jumped(const struct lapse_timeline *timeline, struct lapse_os_clock_sync now)
{
    const struct lapse_os_clock_sync *latest = &timeline->latest;
    return now.ticks < latest->ticks ||
           lapse_clocks_parted(now.monotonic_ns - latest->monotonic_ns, now.wall_ns - latest->wall_ns);
}

/* Checks come more often at first, so that even a short run's rate is known well. */
static void plan_check(struct lapse_timeline *timeline, uint64_t now_ticks)
{
    uint64_t age = now_ticks - timeline->first_ticks, period = ticks_in(timeline, CHECK_PERIOD_NS);
    timeline->check_ticks = now_ticks + (age < period ? age : period);
}

enum lapse_timeline_finding lapse_timeline_check(struct lapse_timeline *timeline, uint64_t least_ticks)
{
    struct lapse_os_clock_sync now = read_clocks(timeline);
    bool is_jump = has_jumped(timeline, now);
    /* Entering another time namespace looks like a jump too. */
    if (is_jump && timeline->is_namespace_known && lapse_os_monotonic_offset(&timeline->namespace_ns))
        now = read_clocks(timeline);
    int64_t elapsed_ns = (int64_t)(now.monotonic_ns - timeline->latest.monotonic_ns);
    if (elapsed_ns < 0) {
        plan_check(timeline, now.ticks);
        return LAPSE_TIMELINE_BROKEN;
    }
    if (is_jump) {
        uint64_t ticks = timeline->latest.ticks + ticks_in(timeline, (uint64_t)elapsed_ns);
        ticks = ticks > least_ticks ? ticks : least_ticks;
        timeline->skew_ticks += ticks - now.ticks;
        now.ticks = ticks;
    } else {
        timeline->steady_ticks += now.ticks - timeline->latest.ticks;
        timeline->steady_ns += (uint64_t)elapsed_ns;
    }
    timeline->latest = now;
    plan_check(timeline, now.ticks);
    return is_jump ? LAPSE_TIMELINE_JUMPED : LAPSE_TIMELINE_STEADY;
}
