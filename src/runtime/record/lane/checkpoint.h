/* The records that open a block, and let a reader start there. */
#ifndef LAPSE_RECORD_LANE_CHECKPOINT_H
#define LAPSE_RECORD_LANE_CHECKPOINT_H

#include "runtime/record/lane/lane.h"

enum { LAPSE_MAX_CHECKPOINT_BYTES = 64 << 10, LAPSE_THREAD_RECORD_BYTES = LAPSE_THREAD_NAME_BYTES + 32 };

struct lapse_checkpoint {
    size_t bytes; /* at the lane's `chunks.checkpoint` */
    bool is_complete;
};

/* Restates what fits in `most_bytes`. The result must become the start of the lane's next block, since the extents of
 * open scopes and ranges point into it from now on. Needs the lane's lock.
 *
 * If `open_ids_ticks` is not NULL it also lists the ranges and spans that any lane has open, and says when. */
struct lapse_checkpoint lapse_checkpoint_make(struct lapse_lane *lane, size_t most_bytes, uint64_t *open_ids_ticks);

/* Writes the record that says whose records follow. Needs the lane's lock. */
uint8_t *lapse_checkpoint_put_thread(uint8_t *out, const struct lapse_lane_thread *thread, uint64_t dt);

#endif
