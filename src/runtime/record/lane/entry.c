#include "runtime/record/lane/entry.h"

#include "runtime/record/lane/chunk.h"
#include "runtime/record/lane/threads.h"
#include "runtime/record/lane/turnover.h"
#include "runtime/record/stream/stream.h"

/* A lane that could get no chunk, as on a full disk, drops this many events before it tries again. */
enum { EVENTS_BETWEEN_ATTACHES = 4096 };

static void begin_generation(struct lapse_lane *lane)
{
    lapse_chunks_detach(lane);
    lapse_subtotals_reset(&lane->subtotals);
    lapse_scope_stack_hide_all(&lane->stack);
    lane->writer.mistakes = 0;
    lane->locks.count = 0;
    lane->last_flow_id = 0;
    lane->unwritten_switch.number = 0;
    lane->settings.attach_delay = 0;
    lane->settings.generation = lapse_recorder.generation;
}

static void catch_up(struct lapse_lane *lane)
{
    const struct lapse_destination *destination = lapse_recorder.destination;
    struct lapse_lane_settings *settings = &lane->settings;
    if (settings->generation != lapse_recorder.generation)
        begin_generation(lane);
    lapse_chunk_reopen(lane);
    settings->mode = lapse_recorder.mode;
    settings->min_duration_ns = destination ? destination->min_duration_ns : 0;
    settings->checks_every_label = destination && destination->checks_every_label;
    settings->captures = destination && destination->awaits_capture ? &destination->control->captures : NULL;
    if (settings->captures) {
        /* If the capture range never opens, the stream's names let `lapse record` suggest the one that was meant. */
        lapse_stream_current();
        lane_keep_switch(lane, lapse_captures_reap());
        settings->capture_holder = lapse_captures_join();
    }
    settings->current_version = lapse_state_version();
    settings->version = *settings->current_version;
    lapse_lane_set_limits(lane);
}

/* The lane has room. `ticks` is when the switch was thrown. */
static void put_switch(struct lapse_lane *lane, enum lapse_switch which, uint64_t number, uint64_t ticks)
{
    struct lapse_writer *writer = &lane->writer;
    uint64_t dt = lane_advance(lane);
    ticks += writer->skew_ticks;
    writer->block_flags |= LAPSE_BLOCK_SWITCHES;
    __atomic_fetch_or(&writer->block->flags, LAPSE_BLOCK_SWITCHES, __ATOMIC_RELAXED);
    WRITER_PUT(writer, writer_next(writer), LAPSE_RECORD_SWITCH, dt, lapse_wire_number(which),
               lapse_wire_number(number), lapse_wire_number(writer->ticks > ticks ? writer->ticks - ticks : 0));
}

/* Writes the thread's open loss, as lasting until now, if the lane has a chunk. */
static void put_loss(struct lapse_lane *lane)
{
    if (!lapse_own_loss.status_number || !lane->writer.block || !lapse_lane_make_room(lane))
        return;
    uint64_t ticks = lapse_state_close_loss();
    if (ticks)
        put_switch(lane, LAPSE_SWITCH_LOSS, lane->thread.number, ticks);
    lapse_lane_make_room(lane);
    lapse_lane_set_limits(lane);
}

struct lapse_lane *lapse_lane_enter(struct lapse_lane *taken)
{
    if (taken == &lapse_busy_lane)
        return NULL;
    bool is_new = taken == &lapse_no_lane;
    if (!is_new && lane_is_up_to_date(taken)) {
        put_loss(taken);
        if (!taken->settings.limits->end) /* another thread's loss may have zeroed them */
            lapse_lane_set_limits(taken);
        return taken;
    }
    struct lapse_lane *lane = NULL;
    struct lapse_os_uninterrupted saved;
    if (lapse_state_lock(&saved)) {
        if ((lane = lapse_threads_adopt(is_new ? NULL : taken)))
            catch_up(lane);
        lapse_state_unlock(&saved);
    }
    if (!lane) {
        lane_give_back(taken);
        return NULL;
    }
    if (is_new && lane->writer.block)
        lapse_lane_make_room(lane);
    put_loss(lane);
    return lane;
}

/* A thread that records fast fills many chunks before it next checks the clock, which also looks for ended holders. */
static bool turn_over(struct lapse_lane *lane)
{
    struct lapse_os_uninterrupted saved;
    if (lane->settings.captures && !lane->settings.capture_holder->count && lapse_state_lock(&saved)) {
        if (lane->settings.generation == lapse_recorder.generation)
            lane_keep_switch(lane, lapse_captures_reap());
        lapse_state_unlock(&saved);
    }
    return lapse_lane_turn_over(lane);
}

bool lapse_lane_make_room(struct lapse_lane *lane)
{
    if (lane->writer.block)
        return lane->writer.length < lane->writer.limit || turn_over(lane);
    if (lane->settings.attach_delay) {
        lane->settings.attach_delay--;
        return false;
    }
    if (!lapse_lane_attach(lane))
        lane->settings.attach_delay = EVENTS_BETWEEN_ATTACHES;
    return lane->writer.block != NULL;
}

void lapse_lane_put_switch(struct lapse_lane *lane)
{
    struct lapse_thrown_switch thrown = lane->unwritten_switch;
    lane->unwritten_switch.number = 0;
    if (thrown.number && lapse_lane_make_room(lane))
        put_switch(lane, thrown.which, thrown.number, thrown.ticks);
}

void lapse_lane_leave(struct lapse_lane *lane)
{
    struct lapse_writer *writer = &lane->writer;
    if (lane->unwritten_switch.number)
        lapse_lane_put_switch(lane);
    while (writer->mistakes && lapse_lane_make_room(lane)) {
        unsigned kind = (unsigned)__builtin_ctz(writer->mistakes);
        writer->mistakes &= writer->mistakes - 1;
        WRITER_PUT(writer, writer_next(writer), LAPSE_RECORD_MISTAKE, 0, lapse_wire_number(kind), lapse_wire_number(1));
    }
    if (writer->block)
        lapse_lane_make_room(lane);
    lane_give_back(lane);
}

void lapse_lane_drop(const struct lapse_lane *lane, uint32_t label)
{
    /* A lane that is out of date has met the end of its recording, and the event is no loss to the next one. */
    if (!label_is_left_out(label) && (!lane || lane_is_up_to_date(lane)))
        lapse_state_drop();
}

bool lapse_lane_admits(struct lapse_lane *lane, uint32_t label)
{
    if (lane->unwritten_switch.number)
        lapse_lane_put_switch(lane);
    if (!lane_wants(lane, label))
        return false;
    if (lapse_lane_make_room(lane) && label) {
        put_loss(lane); /* it may only now have got a chunk */
        return true;
    }
    lapse_lane_drop(lane, label);
    return false;
}

struct lapse_lane *lapse_lane_open_slowly(struct lapse_lane *taken, uint32_t label)
{
    struct lapse_lane *lane = lapse_lane_enter(taken);
    if (lane && lapse_lane_admits(lane, label))
        return lane;
    if (lane)
        lane_give_back(lane);
    else
        lapse_lane_drop(NULL, label);
    return NULL;
}

struct lapse_lane *lapse_lane_open_always(bool counts_drop)
{
    struct lapse_lane *lane = lapse_lane_enter(lane_take());
    if (lane && lane->settings.mode != LAPSE_MODE_OFF && lapse_lane_make_room(lane))
        return lane;
    if (counts_drop)
        lapse_lane_drop(lane, 0);
    if (lane)
        lane_give_back(lane);
    return NULL;
}
