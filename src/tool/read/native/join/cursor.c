/* Plans which blocks to read, takes them from the read-ahead, and counts what the gaps between them have lost. */
#include "tool/read/native/join/cursor.h"

enum { BLOCKS_AHEAD = 3, FEW_ITEM_BYTES = 1024 };

uint64_t *loss_counter(struct model *model, enum gap_cause gap, enum problem otherwise)
{
    if (gap == GAP_SKIPPED)
        return NULL;
    enum problem loss = gap == GAP_OVERWRITTEN ? PROBLEM_OVERWRITTEN_EVENTS : PROBLEM_DROPPED_EVENTS;
    return &model->problems[gap == GAP_NONE ? otherwise : loss];
}

static bool may_affect_window(const struct lane_cursor *cursor, size_t index)
{
    const struct lapse_block *header = &cursor->lane->blocks[index].header;
    /* The last block tells the scopes that end after the window from those that never do. */
    if (index + 1 == cursor->lane->block_count || !(header->flags & LAPSE_BLOCK_TIMED) ||
        (header->flags & LAPSE_BLOCK_PAST))
        return true;
    return cursor_block_ns(cursor, index) <= cursor->context->to_ns &&
           cursor_block_ns(cursor, index + 1) >= cursor->context->from_ns;
}

/* A block that can't be decoded alone needs the one before it, and so does one that follows a gap, for the sake of
 * the count of what was lost. */
static bool needs_predecessor(const struct block *block)
{
    return !(block->header.flags & LAPSE_BLOCK_COMPLETE) || block->header.sequence != block[-1].header.sequence + 1;
}

static size_t first_needed_from(const struct lane_cursor *cursor, size_t index)
{
    while (index < cursor->lane->block_count && !cursor_needs_block(cursor, index))
        index++;
    return index;
}

/* The gap before a lane's first block. */
static enum gap_cause opening_gap(const struct lane *lane)
{
    if (lane->block_count ? lane->blocks[0].header.sequence == 0 : !lane->finished)
        return GAP_NONE;
    return lane->stream->ring_bytes ? GAP_OVERWRITTEN : GAP_LOST;
}

/* The blocks that a window passes over are never read, but their headers show where others are missing. */
static void note_missing_blocks(const struct lane_cursor *cursor, struct gap_list *losses)
{
    const struct block *blocks = cursor->lane->blocks;
    for (size_t i = 1; i < cursor->lane->block_count; i++)
        if (!cursor_needs_block(cursor, i) && blocks[i].header.sequence != blocks[i - 1].header.sequence + 1)
            gaps_add(losses, timebase_clamped_ns(&cursor->stream->timebase, blocks[i - 1].header.last_ticks),
                     cursor_block_ns(cursor, i));
}

void cursor_init(struct lane_cursor *cursor, struct cursor_context *context, const struct lane *lane)
{
    const struct stream *stream = lane->stream;
    *cursor = (struct lane_cursor){ .context = context, .lane = lane, .stream = stream };
    cursor->ticks = stream->timebase.first_ticks;
    cursor->time_ns = stream->timebase.first_ns;
    bool has_window = context->from_ns > 0 || context->to_ns != INT64_MAX;
    /* A snapshot takes each lane at a different moment, which is as if their ends were skipped. */
    if (has_window || stream->snapshot_wall_ns)
        context->worst_gap = MAX(context->worst_gap, GAP_SKIPPED);
    context->worst_gap = MAX(context->worst_gap, opening_gap(lane));
    struct process *process = model_process(context->model, stream->process);
    if (lane->block_count && opening_gap(lane))
        gaps_add(&process->losses, INT64_MIN, cursor_block_ns(cursor, 0));
    /* A ring is read whole: there, an end that was skipped could not be told from one that was overwritten. */
    if (has_window && !stream->ring_bytes) {
        cursor->is_needed = g_new(bool, lane->block_count + 1);
        for (size_t i = lane->block_count; i-- > 0;)
            cursor->is_needed[i] =
                may_affect_window(cursor, i) || (cursor->is_needed[i + 1] && needs_predecessor(&lane->blocks[i + 1]));
        note_missing_blocks(cursor, &process->losses);
    }
    cursor->next_needed = first_needed_from(cursor, 0);
}

static void set_batch(struct lane_cursor *cursor, struct batch *batch)
{
    if (cursor->batch)
        read_ahead_give_back(cursor->context->read_ahead, cursor->batch);
    cursor->batch = batch;
}

void cursor_clear(struct lane_cursor *cursor)
{
    set_batch(cursor, NULL);
    g_free(cursor->is_needed);
}

static void add_gap(struct lane_cursor *cursor, enum gap_cause gap)
{
    cursor->context->worst_gap = MAX(cursor->context->worst_gap, gap);
    /* What was lost can be counted only from the block straight before the loss. */
    cursor->gap = cursor->gap == GAP_SKIPPED ? GAP_SKIPPED : MAX(cursor->gap, gap);
}

void cursor_abandon_block(struct lane_cursor *cursor)
{
    if (cursor->batch) { /* It is given back later, since events may point into it. */
        cursor->batch->at = cursor->batch->end;
        cursor->batch->ending = BATCH_BLOCK_ENDS;
    }
    cursor->context->model->problems[PROBLEM_DAMAGED_BLOCKS]++;
    add_gap(cursor, GAP_LOST);
}

/* Returns false if the block's time is beyond any real one. */
static bool enter_block(struct lane_cursor *cursor, const struct lapse_block *header)
{
    const struct timebase *timebase = &cursor->stream->timebase;
    uint64_t ticks = MAX(header->first_ticks, timebase->first_ticks) + cursor->step_ticks;
    if (ticks > timebase->last_ticks || ticks < cursor->step_ticks)
        return false;
    if (ticks < cursor->ticks) {
        cursor->context->model->problems[PROBLEM_CLOCK_STEPS]++;
        cursor->step_ticks += cursor->ticks - ticks;
    }
    cursor->earlier_ns = cursor->time_ns;
    cursor->ticks = MAX(cursor->ticks, ticks);
    cursor->time_ns = timebase_ns(timebase, cursor->ticks);
    cursor->is_at_block_start = true;
    if (cursor->step_ticks) /* which the block could not know by itself */
        batch_decode_first(cursor->batch, cursor->ticks);
    return true;
}

static void load_next_block(struct lane_cursor *cursor, GError **error)
{
    const struct lane *lane = cursor->lane;
    size_t index = cursor->next_needed;
    const struct block *block = &lane->blocks[index];
    if (index > cursor->next_block) {
        cursor->skipped_from = cursor->gap == GAP_SKIPPED ? cursor->skipped_from : cursor->next_block;
        cursor->gap = GAP_SKIPPED;
    } else if (block->header.sequence != cursor->next_sequence) {
        add_gap(cursor, index ? GAP_LOST : opening_gap(lane));
    }
    for (; cursor->next_block <= index; cursor->next_block++)
        cursor->context->bytes_done += lane->blocks[cursor->next_block].header.length;
    cursor->next_sequence = block->header.sequence + 1;
    cursor->next_needed = index = first_needed_from(cursor, index + 1);

    struct read_ahead *read_ahead = cursor->context->read_ahead;
    for (int i = 0; i < BLOCKS_AHEAD && index < lane->block_count; i++, index = first_needed_from(cursor, index + 1))
        read_ahead_expect(read_ahead, cursor->stream, &lane->blocks[index]);
    cursor->batch = read_ahead_take(read_ahead, cursor->stream, block, error);
    if (!cursor->batch || !enter_block(cursor, &block->header))
        cursor_abandon_block(cursor);
}

bool cursor_refill(struct lane_cursor *cursor, GError **error)
{
    LAPSE_ASSERT(!cursor_has_item(cursor) && !cursor->next_edge);
    enum batch_ending ending = cursor->batch ? cursor->batch->ending : BATCH_BLOCK_ENDS;
    if (ending == BATCH_BLOCK_GOES_ON) {
        batch_decode_more(cursor->batch);
    } else if (ending == BATCH_TEXT_TOO_LONG) {
        trace_refuse(error, cursor->stream->path, "a name or string of more bytes", LAPSE_MAX_TEXT_BYTES);
    } else if (ending == BATCH_MALFORMED) {
        cursor_abandon_block(cursor);
    } else {
        set_batch(cursor, NULL);
        if (cursor->next_needed == cursor->lane->block_count)
            return false;
        load_next_block(cursor, error);
    }
    return true;
}

const struct lapse_record *cursor_peek_record(struct lane_cursor *cursor)
{
    struct batch *batch = cursor->batch;
    if (batch->at == batch->end && batch->ending == BATCH_BLOCK_GOES_ON)
        batch_decode_more(batch);
    return batch->at == batch->end || item_is_run(batch->at) ? NULL : (const struct lapse_record *)batch->at;
}

int64_t cursor_next_ns(const struct lane_cursor *cursor)
{
    if (!cursor_has_item(cursor))
        return cursor->time_ns;
    if (!item_is_run(cursor->batch->at))
        return timebase_ns(&cursor->stream->timebase, item_past_attributes(cursor->batch->at)->ticks);
    const struct scope_run *run = (const struct scope_run *)cursor->batch->at;
    return run->base_ns + run->edges[cursor->next_edge].offset_ns;
}

bool cursor_can_shrink(const struct lane_cursor *cursor)
{
    const struct batch *batch = cursor->batch;
    return batch->end - batch->at < FEW_ITEM_BYTES && cursor->next_needed == cursor->lane->block_count &&
           batch->ending != BATCH_BLOCK_GOES_ON && batch->items.length / 2 > FEW_ITEM_BYTES;
}

void cursor_shrink(struct lane_cursor *cursor)
{
    set_batch(cursor, batch_copy_rest(cursor->batch));
}

void cursor_count_loss(struct lane_cursor *cursor, uint64_t finished)
{
    struct model *model = cursor->context->model;
    uint64_t lost = finished - MIN(finished, cursor->finished);
    cursor->finished = finished;
    if (!cursor->gap && lost)
        add_gap(cursor, GAP_LOST);
    /* A missing block that finished no event would otherwise go unmentioned. */
    if (cursor->gap == GAP_LOST && !lost && !model->problems[PROBLEM_DAMAGED_BLOCKS])
        model->problems[PROBLEM_DAMAGED_BLOCKS]++;
    uint64_t *counter = loss_counter(model, cursor->gap, PROBLEM_DROPPED_EVENTS);
    if (counter)
        *counter += lost;
    cursor->worst_gap = MAX(cursor->worst_gap, cursor->gap);
}

void cursor_count_final_loss(struct lane_cursor *cursor)
{
    const struct lane *lane = cursor->lane;
    if (lane->finished <= cursor->finished || cursor->stream->snapshot_wall_ns || cursor->gap == GAP_SKIPPED)
        return;
    add_gap(cursor, lane->block_count ? GAP_LOST : opening_gap(lane));
    enum problem loss = cursor->gap == GAP_OVERWRITTEN ? PROBLEM_OVERWRITTEN_EVENTS : PROBLEM_DROPPED_EVENTS;
    cursor->context->model->problems[loss] += lane->finished - cursor->finished;
}
