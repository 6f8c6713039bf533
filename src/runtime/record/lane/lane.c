/* Keeps a lane's limits, its name and its time right. */
#include "runtime/record/lane/lane.h"

#include "runtime/record/stream/stream.h"

#include <string.h>

/* Counters on two cores may differ by this much, and reads may be made out of order. */
enum { HARMLESS_STEP_TICKS = 1024 };

/* A busy thread's held begins can't be copied, so a live reader learns of a call only once it is too old to be taken
 * back. Calls this long are too few to take much room. */
enum { LONGEST_HELD_NS = 1000000 };

struct lapse_fast_limits lapse_no_limits;
const struct lapse_lane lapse_no_lane = { .settings.limits = &lapse_no_limits };
const struct lapse_lane lapse_busy_lane = { .settings.limits = &lapse_no_limits };
LAPSE_THREAD_LOCAL struct lapse_lane *lapse_own_lane = (struct lapse_lane *)&lapse_no_lane;

void lapse_lane_set_limits(struct lapse_lane *lane)
{
    const struct lapse_lane_settings *settings = &lane->settings;
    struct lapse_fast_limits *limits = settings->limits;
    uint32_t end = lapse_os_clock_is_counter() && !lane->stack.excess_count && !settings->checks_every_label
                       ? lane->writer.limit
                       : 0;
    uint32_t start = settings->mode == LAPSE_MODE_ON && !settings->captures ? end : 0;
    lane->held.fast_limit = settings->min_duration_ns ? start : 0;
    if (settings->min_duration_ns)
        start = end = 0;
    /* Other threads read this cache line on every event, so it is left alone if it can be. */
    if (limits == &lapse_no_limits || (limits->start == start && limits->end == end))
        return;
    limits->start = start;
    limits->end = end;
    /* An announcement changes the version and then zeroes the limits. All four steps are sequentially consistent, so
     * either it overwrites these stores or this load sees its version. The same goes for a loss. */
    if (end && (settings->version != *settings->current_version || lapse_own_loss.status_number))
        limits->start = limits->end = 0;
}

bool lapse_lane_refresh_name(struct lapse_lane_thread *thread)
{
    if (thread->name.is_given)
        return false;
    char name[LAPSE_OS_THREAD_NAME_BYTES] = "";
    /* The kernel's name for the main thread is the program's, which says nothing new. */
    if (!thread->is_main)
        lapse_os_thread_name(name);
    size_t bytes = strlen(name);
    bool is_new = bytes != thread->name.bytes || memcmp(thread->name.text, name, bytes) != 0;
    memcpy(thread->name.text, name, bytes);
    thread->name.bytes = (uint8_t)bytes;
    return is_new;
}

void lapse_lane_follow_clock(struct lapse_lane *lane)
{
    struct lapse_stream *stream = lane->chunks.stream;
    struct lapse_writer *writer = &lane->writer;
    if (stream != lapse_recorder.stream) {
        writer->sync_ticks = UINT64_MAX;
        return;
    }
    if (lane->settings.captures)
        lane_keep_switch(lane, lapse_captures_reap());
    const struct lapse_timeline *timeline = &stream->entries.timeline;
    if (timeline_is_due(timeline))
        lapse_entries_check_clock(&stream->entries, writer->ticks - writer->step_ticks);
    uint64_t least_ns = lane->settings.min_duration_ns;
    lane->held.min_ticks =
        lapse_timeline_fewest_ticks(timeline, least_ns < LONGEST_HELD_NS ? least_ns : LONGEST_HELD_NS);
    writer->skew_ticks = timeline->skew_ticks + writer->step_ticks;
    writer->sync_ticks = timeline->check_ticks + writer->step_ticks;
}

static bool has_stepped_back(const struct lapse_writer *writer, uint64_t now)
{
    return now + HARMLESS_STEP_TICKS < writer->ticks;
}

uint64_t lapse_lane_settle_time(struct lapse_lane *lane, uint64_t ticks, bool may_move)
{
    struct lapse_writer *writer = &lane->writer;
    /* `ticks` may only be old, from before a turnover, so the clock is read again. */
    uint64_t now = writer_now(writer), old_skew_ticks = writer->skew_ticks;
    struct lapse_os_uninterrupted saved;
    if ((has_stepped_back(writer, now) || now >= writer->sync_ticks) && lane->chunks.stream &&
        lapse_state_lock(&saved)) {
        lapse_lane_follow_clock(lane);
        lapse_state_unlock(&saved);
        ticks += writer->skew_ticks - old_skew_ticks;
        now = writer_now(writer);
    }
    if (has_stepped_back(writer, now)) {
        writer->step_ticks += writer->ticks - now;
        writer->skew_ticks += writer->ticks - now;
        writer->mistakes |= 1U << LAPSE_MISTAKE_CLOCK_BACK;
    }
    ticks = may_move || ticks > now ? now : ticks;
    return ticks > writer->ticks ? ticks : writer->ticks;
}
