/* The recorder's part in --min-duration: it holds a call's begin past the block's length (format/held.h), and if the
 * call ends in time with nothing written since, takes the begin back and counts the call.
 *
 * That only saves space. Any other record makes the held ones permanent, and the reader leaves out the short calls
 * that remain, so nothing here needs to be exact about time, and whatever is unusual can simply be kept. */
#ifndef LAPSE_RECORD_LANE_HELD_H
#define LAPSE_RECORD_LANE_HELD_H

#include "runtime/record/lane/lane.h"

/* Whether to hold a begin. Calls are counted by label, so not one whose name travels with it. */
LAPSE_INLINE bool held_is_wanted(const struct lapse_lane *lane, const char *travelling_name)
{
    return LAPSE_UNLIKELY(lane->settings.min_duration_ns) && !travelling_name;
}

/* These write the record of a begin at `out`, which follows its attributes, at the present time, and hold it. The first
 * is for the top frame. */
void lapse_held_put_scope(struct lapse_lane *lane, uint8_t *out);
void lapse_held_put_slot(struct lapse_lane *lane, uint8_t *out, struct lapse_range_slot *slot, uint64_t parent);

LAPSE_INLINE bool held_is_any(const struct lapse_lane *lane)
{
    return LAPSE_UNLIKELY(lane->held.first != lane->held.next);
}

/* For a lane that holds any. Returns true if the begin is gone, so that its end must not be written. `id` is a range's
 * or a span's, or 0 for the innermost scope that is not hidden. */
bool lapse_held_take_back(struct lapse_lane *lane, uint64_t id, uint64_t now);

/* Whether the lane holds begins, and nothing else is unusual. The limits of the other fast paths are then 0. */
LAPSE_INLINE bool held_can_be_fast(const struct lapse_lane *lane)
{
    return lane->writer.length < lane->held.fast_limit && lane_is_up_to_date(lane) && !lapse_own_loss.status_number;
}

/* For such a lane. The first is for a top frame that has a short label and no attributes, and gives the lane back.
 * The second is for a top frame that is not hidden: it returns true if it took that back, and removed the frame. */
void lapse_held_begin_fast(struct lapse_lane *lane);
bool lapse_held_take_back_top(struct lapse_lane *lane);

/* Makes all that is held permanent. This comes before a block is closed or left. */
void lapse_held_commit(struct lapse_lane *lane);

/* For a lane that leaves its stream. The mappings are not the child's after a fork. */
void lapse_held_detach(struct lapse_lane *lane, bool unmaps);

#endif
