/* Moves through the blocks of one lane that a time window needs, and notes the gaps between them. */
#ifndef LAPSE_READ_NATIVE_JOIN_CURSOR_H
#define LAPSE_READ_NATIVE_JOIN_CURSOR_H

#include "tool/read/native/decode/read_ahead.h"

/* Why events of a lane were not read, from the least grave. */
enum gap_cause { GAP_NONE, GAP_SKIPPED, GAP_OVERWRITTEN, GAP_LOST };

/* What the cursors of one process share. */
struct cursor_context {
    struct model *model;
    struct read_ahead *read_ahead;
    int64_t from_ns;
    int64_t to_ns;
    enum gap_cause worst_gap; /* that any lane is known to have, which may hide a range's start */
    uint64_t bytes_done;
};

struct lane_cursor {
    struct cursor_context *context;
    const struct lane *lane;
    const struct stream *stream;
    bool *is_needed;     /* for each block; NULL if all are */
    size_t next_block;   /* the first that has been neither loaded nor passed over */
    size_t next_needed;  /* the next to load, or the lane's count of blocks */
    size_t skipped_from; /* with GAP_SKIPPED, the first of the blocks that were passed over */
    uint64_t next_sequence;

    struct batch *batch; /* NULL between blocks */
    uint32_t next_edge;  /* if the batch is at a run */
    bool is_at_block_start;

    uint64_t ticks; /* of the last item that was taken whole */
    int64_t time_ns;
    int64_t earlier_ns;       /* of the last record before the current block */
    uint64_t step_ticks;      /* added to its blocks' times, to make up for a clock that went back */
    uint64_t finished;        /* events, as checkpoints count them */
    enum gap_cause gap;       /* since the last record that it read */
    enum gap_cause worst_gap; /* of those that it has resumed after */
};

void cursor_init(struct lane_cursor *cursor, struct cursor_context *context, const struct lane *lane);
void cursor_clear(struct lane_cursor *cursor);

static inline bool cursor_needs_block(const struct lane_cursor *cursor, size_t index)
{
    return !cursor->is_needed || cursor->is_needed[index];
}

/* When a block of the lane starts, by its header. */
static inline int64_t cursor_block_ns(const struct lane_cursor *cursor, size_t index)
{
    return timebase_clamped_ns(&cursor->stream->timebase, cursor->lane->blocks[index].header.first_ticks);
}

static inline bool cursor_has_item(const struct lane_cursor *cursor)
{
    return cursor->batch && cursor->batch->at < cursor->batch->end;
}

/* Replaces a batch that has no item left, which may give none after damage. Returns false at the lane's end. */
bool cursor_refill(struct lane_cursor *cursor, GError **error);
/* The next record of the current block, not yet taken. Returns NULL at a run, or at the block's end. */
const struct lapse_record *cursor_peek_record(struct lane_cursor *cursor);

/* The time of the next item in the current batch, or the cursor's own if there is none. */
int64_t cursor_next_ns(const struct lane_cursor *cursor);

static inline void cursor_take_record(struct lane_cursor *cursor, const struct lapse_record *record)
{
    cursor->batch->at = (const uint8_t *)record + item_bytes((const uint8_t *)record);
    cursor->ticks = record->ticks;
    cursor->time_ns = timebase_ns(&cursor->stream->timebase, record->ticks);
}

/* Gives up the rest of the current block, as damaged. */
void cursor_abandon_block(struct lane_cursor *cursor);

/* Most lanes wait only once, for their thread's end, with a few items left. A cursor then needs next to no memory. */
bool cursor_can_shrink(const struct lane_cursor *cursor);
void cursor_shrink(struct lane_cursor *cursor);

/* Counts the events that were lost before a checkpoint that says `finished`. */
void cursor_count_loss(struct lane_cursor *cursor, uint64_t finished);
/* At the lane's end, counts those lost after its last block. `gap` is then set if the last events were not read. */
void cursor_count_final_loss(struct lane_cursor *cursor);

/* Where to count an event that is in no figure because of `gap`. With no gap it is a mistake, of kind `otherwise`.
 * Returns NULL if it is not to be counted. */
uint64_t *loss_counter(struct model *model, enum gap_cause gap, enum problem otherwise);

#endif
