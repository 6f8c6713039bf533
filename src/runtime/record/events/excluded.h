/* Quick ways past a scope whose name is left out, for the slow paths to try first. A push and a turn are ended by
 * position or by id, so they still need a frame, which is hidden. */
#ifndef LAPSE_RECORD_EVENTS_EXCLUDED_H
#define LAPSE_RECORD_EVENTS_EXCLUDED_H

#include "runtime/record/events/scopes.h"

/* Nothing is written, so the lane need not be up to date or have a chunk. One that is not the thread's has no frames.
 */
LAPSE_INLINE bool can_hide_fast(const struct lapse_lane *lane, lapse_label label)
{
    return label_is_ignored(label) && lane->stack.top != lane->stack.ceiling && !lane->stack.excess_count;
}

/* Gives the lane back. */
LAPSE_INLINE void hide_fast(struct lapse_lane *lane, uint64_t tag)
{
    struct lapse_frame *frame = ++lane->stack.top;
    frame->tag = tag | LAPSE_TAG_SLOW;
    frame->flags = LAPSE_FRAME_HIDDEN;
    lane->stack.hidden_count++;
    lane_give_back(lane);
}

LAPSE_INLINE bool can_end_hidden_fast(const struct lapse_lane *lane, uint64_t tag)
{
    return lane->stack.hidden_count && lane->stack.top->tag == (tag | LAPSE_TAG_SLOW) &&
           lane->stack.top->flags == LAPSE_FRAME_HIDDEN && !lane->stack.excess_count;
}

/* Gives the lane back. */
LAPSE_INLINE void end_hidden_fast(struct lapse_lane *lane)
{
    lane->stack.top--;
    lane->stack.hidden_count--;
    lane_give_back(lane);
}

#endif
