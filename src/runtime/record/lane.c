/* The slow way into and out of a lane: after a change of state, at the end of a chunk, or when not all is wanted. */
#include "runtime/record/lane.h"

#include "runtime/record/chunk.h"
#include "runtime/record/counters.h"
#include "runtime/record/definitions.h"
#include "runtime/record/threads.h"

enum {
    /* Counters on two cores differ by this much, and reads may be made out of order. */
    HARMLESS_STEP_TICKS = 1024,
    EVENTS_BETWEEN_ATTACHES = 4096,
};

static const struct lapse_lane no_lane;
const struct lapse_lane lapse_busy_lane;
LAPSE_THREAD_LOCAL struct lapse_lane *lapse_own_lane = (struct lapse_lane *)&no_lane;

void lapse_lane_reconsider(struct lapse_lane *lane)
{
    bool is_fast = lane->mode == LAPSE_MODE_ON && !lane->open_captures && lapse_os_clock_is_counter() &&
                   !lane->skew_ticks && !lane->excess_frames;
    lane->fast_limit = is_fast ? lane->limit : NULL;
}

static void begin_era(struct lapse_lane *lane)
{
    lapse_chunk_detach(lane);
    lapse_shares_reset(lane);
    for (struct lapse_frame *frame = lane->top; frame > lane->frames; frame--)
        frame->flags = (frame->flags & LAPSE_FRAME_KIND) | LAPSE_FRAME_HIDDEN;
    lane->hidden_frames = (uint32_t)(lane->top - lane->frames);
    lane->mistakes = lane->attach_delay = lane->lock_count = 0;
    lane->era = lapse_recorder.era;
}

static void catch_up(struct lapse_lane *lane)
{
    const struct lapse_destination *destination = lapse_recorder.destination;
    if (lane->era != lapse_recorder.era)
        begin_era(lane);
    lapse_chunk_reopen(lane);
    lane->mode = lapse_recorder.mode;
    lane->open_captures = destination && destination->awaits_capture ? &destination->control->open_captures : NULL;
    /* The stream lists the names that were seen, even if the range never opens. */
    if (lane->open_captures)
        lapse_stream_current();
    lane->watch = lapse_state_epoch();
    lane->epoch = *lane->watch;
    lapse_lane_reconsider(lane);
}

struct lapse_lane *lapse_lane_enter(struct lapse_lane *taken)
{
    if (taken == &lapse_busy_lane)
        return NULL;
    if (taken != &no_lane && taken->epoch == atomic_load_explicit(taken->watch, memory_order_relaxed))
        return taken;
    struct lapse_lane *lane = NULL;
    struct lapse_os_shield shield;
    if (lapse_state_lock(&shield)) {
        lane = lapse_threads_adopt(taken == &no_lane ? NULL : taken);
        if (lane)
            catch_up(lane);
        lapse_state_unlock(&shield);
    }
    if (!lane)
        lane_give_back(taken);
    return lane;
}

bool lapse_lane_make_room(struct lapse_lane *lane)
{
    if (lane->block)
        return lane->at < lane->limit || lapse_chunk_turn(lane);
    if (lane->attach_delay) {
        lane->attach_delay--;
        return false;
    }
    if (!lapse_chunk_attach(lane))
        lane->attach_delay = EVENTS_BETWEEN_ATTACHES;
    return lane->block != NULL;
}

void lapse_lane_leave(struct lapse_lane *lane)
{
    while (lane->mistakes && lapse_lane_make_room(lane)) {
        unsigned kind = (unsigned)__builtin_ctz(lane->mistakes);
        lane->mistakes &= lane->mistakes - 1;
        lane_commit(lane, lapse_put_number(lapse_put_number(lane_stamp_same(lane, LAPSE_RECORD_MISTAKE), kind), 1));
    }
    if (lane->block)
        lapse_lane_make_room(lane);
    lane_give_back(lane);
}

bool lapse_lane_wants(const struct lapse_lane *lane, lapse_label label)
{
    return lane->mode == LAPSE_MODE_ON && !(label & LAPSE_LABEL_EXCLUDED) &&
           (!lane->open_captures || atomic_load_explicit(lane->open_captures, memory_order_relaxed));
}

bool lapse_lane_admits(struct lapse_lane *lane, lapse_label label)
{
    if (!lapse_lane_wants(lane, label))
        return false;
    if (lapse_lane_make_room(lane) && label)
        return true;
    /* An event that meets the end of its recording is no loss to the next. */
    if (lane->epoch == atomic_load_explicit(lane->watch, memory_order_relaxed))
        lapse_state_drop();
    return false;
}

bool lapse_lane_trigger(struct lapse_lane *lane, lapse_label label)
{
    if (!(label & LAPSE_LABEL_TRIGGER) || !lane->open_captures)
        return false;
    ++*lane->open_captures;
    lapse_recorder.open_captures++;
    return true;
}

void lapse_lane_untrigger(struct lapse_lane *lane)
{
    /* A clear or the exit may have closed it already. */
    unsigned count = lane->open_captures ? lapse_recorder.open_captures : 0;
    while (count && !atomic_compare_exchange_weak(&lapse_recorder.open_captures, &count, count - 1))
        continue;
    if (count)
        --*lane->open_captures;
}

struct lapse_lane *lapse_lane_open_slowly(struct lapse_lane *taken, lapse_label label)
{
    struct lapse_lane *lane = lapse_lane_enter(taken);
    if (lane && lapse_lane_admits(lane, label))
        return lane;
    if (lane)
        lane_give_back(lane);
    else if (!(label & LAPSE_LABEL_EXCLUDED))
        lapse_state_drop();
    return NULL;
}

static void consult_stream(struct lapse_lane *lane, uint64_t ticks)
{
    struct lapse_os_shield shield;
    if (!lane->stream || !lapse_state_lock(&shield))
        return;
    struct lapse_stream *stream = lane->stream;
    stream->has_clock_stepped |= lane->skew_ticks != 0;
    if (stream == lapse_recorder.stream && ticks >= stream->sample_ticks)
        lapse_stream_sample(stream);
    lane->sample_ticks = stream == lapse_recorder.stream ? stream->sample_ticks : UINT64_MAX;
    lapse_state_unlock(&shield);
}

uint64_t lapse_lane_mend_time(struct lapse_lane *lane, uint64_t ticks, bool may_move)
{
    if (ticks >= lane->ticks) {
        consult_stream(lane, ticks);
        uint64_t later = may_move ? lapse_os_ticks() + lane->skew_ticks : ticks;
        return later > ticks ? later : ticks;
    }
    /* The reading may be an old one, from before a turnover. */
    uint64_t now = lapse_os_ticks() + lane->skew_ticks;
    if (now + HARMLESS_STEP_TICKS < lane->ticks) {
        lane->skew_ticks += lane->ticks - now;
        lane->mistakes |= 1U << LAPSE_MISTAKE_CLOCK_BACK;
        lapse_lane_reconsider(lane);
        consult_stream(lane, 0);
    }
    return lane->ticks;
}
