/* The records that open a block, and let a reader start there. */
#ifndef LAPSE_RECORD_LANE_CHECKPOINT_H
#define LAPSE_RECORD_LANE_CHECKPOINT_H

#include "runtime/record/lane/lane.h"

enum { LAPSE_MAX_CHECKPOINT_BYTES = 64 << 10, LAPSE_THREAD_RECORD_BYTES = LAPSE_THREAD_NAME_BYTES + 32 };

struct lapse_checkpoint {
    const uint8_t *start;
    size_t bytes;
    bool is_complete;
};

/* About the most that the lane's next checkpoint needs in order to leave nothing out. */
uint64_t lapse_checkpoint_estimate(const struct lapse_lane *lane, bool lists_ids);

/* Restates what fits in part of a chunk of that size. The result must become the start of the lane's next block, since
 * the extents of open scopes and ranges point into it from now on. Needs the lane's lock, and in a ring the recorder's.
 *
 * If `open_ids_ticks` is not NULL it also lists the ranges and spans that any lane has open, and says when. */
struct lapse_checkpoint lapse_checkpoint_make(struct lapse_lane *lane, size_t chunk_bytes, uint64_t *open_ids_ticks);

/* Writes the record that says whose records follow. Needs the lane's lock. */
uint8_t *lapse_checkpoint_put_thread(uint8_t *out, const struct lapse_lane_thread *thread, uint64_t dt);

#endif
