/* The records that open a block, and let a reader start there. These need the recorder's lock. */
#ifndef LAPSE_RECORD_CHECKPOINT_H
#define LAPSE_RECORD_CHECKPOINT_H

#include "runtime/record/lane.h"

enum { LAPSE_THREAD_RECORD_BYTES = LAPSE_THREAD_NAME_BYTES + 32 };

struct lapse_checkpoint {
    const uint8_t *records; /* they last until the lock is released */
    size_t bytes;
    bool is_complete;
};

/* Restates what fits in `most_bytes`. From now on the lane looks for kept attributes where they lie in these records.
 */
struct lapse_checkpoint lapse_checkpoint_draft(struct lapse_lane *lane, size_t most_bytes, bool takes_census);

uint8_t *lapse_checkpoint_put_thread(uint8_t *out, const struct lapse_lane *lane);

#endif
