/* Chooses the blocks of a lane that a pass needs, and moves a cursor from one to the next. */
#include "tool/read/native/pass.h"

enum { BLOCKS_AHEAD = 3 };

static int64_t block_ns(const struct cursor *cursor, size_t index)
{
    return timebase_clamped_ns(&cursor->stream->timebase, cursor->lane->blocks[index].header.first_ticks);
}

static bool may_affect_window(const struct pass *pass, const struct cursor *cursor, size_t index)
{
    const struct lapse_block *header = &cursor->lane->blocks[index].header;
    /* The last block tells the scopes that end after the window from those that never do. */
    if (index + 1 == cursor->lane->block_count || !(header->flags & LAPSE_BLOCK_TIMED) ||
        (header->flags & LAPSE_BLOCK_PAST))
        return true;
    return block_ns(cursor, index) <= pass->to_ns && block_ns(cursor, index + 1) >= pass->from_ns;
}

/* A block that can't be decoded alone needs the one before it, and so does one that follows a gap, for the sake of
 * the count of what was lost. */
static bool needs_predecessor(const struct block *block)
{
    return !(block->header.flags & LAPSE_BLOCK_COMPLETE) || block->header.sequence != block[-1].header.sequence + 1;
}

static bool is_needed(const struct cursor *cursor, size_t index)
{
    return !cursor->is_needed || cursor->is_needed[index];
}

static enum gap opening_gap(const struct lane *lane)
{
    if (lane->block_count ? lane->blocks[0].header.sequence == 0 : !lane->finished)
        return GAP_NONE;
    return lane->stream->ring_bytes ? GAP_OVERWRITTEN : GAP_LOST;
}

void cursor_plan(struct pass *pass, struct cursor *cursor)
{
    const struct lane *lane = cursor->lane;
    bool has_window = pass->from_ns > 0 || pass->to_ns != INT64_MAX;
    /* A snapshot takes each lane at a different moment, which is as if their ends were skipped. */
    if (has_window || lane->stream->snapshot_wall_ns)
        pass->worst_gap = MAX(pass->worst_gap, GAP_SKIPPED);
    pass->worst_gap = MAX(pass->worst_gap, opening_gap(lane));
    struct process *process = model_process(pass->model, pass->process);
    if (lane->block_count && opening_gap(lane) == GAP_OVERWRITTEN)
        process->whole_from_ns = MAX(process->whole_from_ns, block_ns(cursor, 0));
    /* In a ring, an end that was skipped could not be told from one that was overwritten. */
    if (has_window && !lane->stream->ring_bytes) {
        cursor->is_needed = g_new(bool, lane->block_count + 1);
        for (size_t i = lane->block_count; i-- > 0;)
            cursor->is_needed[i] = may_affect_window(pass, cursor, i) ||
                                   (cursor->is_needed[i + 1] && needs_predecessor(&lane->blocks[i + 1]));
    }
    for (size_t i = 0; i < lane->block_count && (i == 0 || block_ns(cursor, i) <= pass->from_ns); i++) {
        bool resumes = i ? !is_needed(cursor, i - 1) : lane->blocks[0].header.sequence > 0;
        if (resumes && is_needed(cursor, i) && pass->cursor_count > 1)
            counters_preview(pass, cursor, &lane->blocks[i]);
    }
}

static size_t next_needed(const struct cursor *cursor, size_t index)
{
    while (index < cursor->lane->block_count && !is_needed(cursor, index))
        index++;
    return index;
}

const struct block *cursor_peek_block(const struct cursor *cursor)
{
    size_t index = next_needed(cursor, cursor->next_block);
    return index < cursor->lane->block_count ? &cursor->lane->blocks[index] : NULL;
}

static void note_gap(struct pass *pass, struct cursor *cursor, enum gap gap)
{
    pass->worst_gap = MAX(pass->worst_gap, gap);
    /* What was lost can be counted only from the block straight before the loss. */
    cursor->gap = cursor->gap == GAP_SKIPPED ? GAP_SKIPPED : MAX(cursor->gap, gap);
}

void cursor_spoil_block(struct pass *pass, struct cursor *cursor)
{
    pass->model->problems[PROBLEM_DAMAGED_BLOCKS]++;
    cursor->in = (struct lapse_cursor){ 0 };
    note_gap(pass, cursor, GAP_LOST);
}

static void enter_block(struct pass *pass, struct cursor *cursor, const struct lapse_block *header)
{
    const struct timebase *timebase = &cursor->stream->timebase;
    uint64_t ticks = MAX(header->first_ticks, timebase->first_ticks) + cursor->step_ticks;
    if (ticks > timebase->last_ticks || ticks < cursor->step_ticks) {
        cursor_spoil_block(pass, cursor);
        return;
    }
    if (ticks < cursor->ticks) {
        pass->model->problems[PROBLEM_CLOCK_STEPS]++;
        cursor->step_ticks += cursor->ticks - ticks;
    }
    cursor->earlier_ticks = cursor->ticks;
    cursor->ticks = MAX(cursor->ticks, ticks);
    cursor->in =
        (struct lapse_cursor){ .at = cursor->content.bytes, .end = cursor->content.bytes + cursor->content.length };
    cursor->is_at_block_start = true;
}

static void expect_blocks(struct pass *pass, const struct cursor *cursor)
{
    size_t index = cursor->next_block;
    for (size_t ahead = BLOCKS_AHEAD; ahead && (index = next_needed(cursor, index)) < cursor->lane->block_count;
         ahead--)
        prefetcher_expect(pass->prefetcher, &cursor->lane->blocks[index++]);
}

/* Returns false at the lane's end. After a damaged block, the cursor has no records yet. */
bool cursor_next_block(struct pass *pass, struct cursor *cursor)
{
    const struct block *block = cursor_peek_block(cursor);
    if (!block)
        return false;
    size_t index = (size_t)(block - cursor->lane->blocks);
    if (index > cursor->next_block) {
        cursor->skipped_from = cursor->gap == GAP_SKIPPED ? cursor->skipped_from : cursor->next_block;
        cursor->gap = GAP_SKIPPED;
    } else if (block->header.sequence != cursor->next_sequence) {
        note_gap(pass, cursor, index ? GAP_LOST : opening_gap(cursor->lane));
    }
    for (; cursor->next_block <= index; cursor->next_block++)
        pass->bytes_done += cursor->lane->blocks[cursor->next_block].header.length;
    cursor->next_sequence = block->header.sequence + 1;

    enum load_result result = prefetcher_take(pass->prefetcher, block, &cursor->content, &pass->error);
    expect_blocks(pass, cursor);
    if (result == LOAD_SOUND)
        enter_block(pass, cursor, &block->header);
    else
        cursor_spoil_block(pass, cursor);
    return true;
}

void cursor_end_lane(struct pass *pass, struct cursor *cursor)
{
    const struct stream *stream = cursor->stream;
    uint64_t finished = cursor->lane->finished;
    if (finished > cursor->finished && !stream->snapshot_wall_ns && cursor->gap != GAP_SKIPPED) {
        cursor->gap = cursor->lane->block_count ? GAP_LOST : opening_gap(cursor->lane);
        *loss_counter(pass, cursor->gap, 0) += finished - cursor->finished;
    }
    if (!cursor->gap)
        return;
    pass->worst_gap = MAX(pass->worst_gap, cursor->gap);
    for (GList *link = cursor->views.head; link; link = link->next) {
        struct strand *strand = ((struct view *)link->data)->strand;
        for (uint32_t i = strand->depth; i-- > 0;)
            if (strand->scopes[i].owner == stream)
                scope_remove(pass, cursor, strand, &strand->scopes[i], EVENT_DISCARD);
    }
}
