/* The fast paths of scopes. They are inline so that an entry point can hold a whole event, with no jump and no stack
 * frame: the processor hides a few dozen instructions behind each reading of the clock, and charges for the rest.
 *
 * A fast path has three endings, by the time since the last record: a short record up to some microseconds, a medium
 * one up to about a millisecond, and past that one of any length. All else starts again in scopes.c. */
#ifndef LAPSE_RECORD_EVENTS_SCOPES_H
#define LAPSE_RECORD_EVENTS_SCOPES_H

#include "runtime/record/events/attributes.h"
#include "runtime/record/lane/anchor.h"
#include "runtime/record/lane/held.h"

/* The longer endings. Each gives the lane back, and returns `result`. */
uint64_t lapse_lane_begin_after_gap(struct lapse_lane *lane, uint64_t result, uint64_t now, size_t offset);
int lapse_lane_end_after_long_gap(struct lapse_lane *lane, int result, uint64_t now);

/* The slow paths. `taken` is from lane_take(). A begin returns the token, and tag 0 is the token of a scope that was
 * not recorded. A push and a pop return the level, which is -1 if nothing matches. */
uint64_t lapse_lane_begin_slowly(struct lapse_lane *taken, lapse_label label, uint64_t tag);
uint64_t lapse_lane_begin_at_home(struct lapse_lane *taken, struct lapse_scope_home home, lapse_label label);
void lapse_lane_end_slowly(struct lapse_lane *taken, uint64_t tag);
int lapse_lane_push_slowly(struct lapse_lane *taken, lapse_label label, uint32_t domain);
int lapse_lane_pop_slowly(struct lapse_lane *taken, uint32_t domain);
int lapse_record_push_new_string(uint32_t domain, lapse_label site, const char *name);

/* For a lane that has been entered. The first returns false past the limit of depth. The second is for a scope that the
 * thread is no longer in: it ends a traced function's call, and abandons anything else, whose own end was skipped. */
bool lapse_lane_add_frame(struct lapse_lane *lane, lapse_label label, uint64_t tag);
void lapse_lane_leave_frame(struct lapse_lane *lane, struct lapse_frame *frame, uint64_t now);

LAPSE_INLINE bool can_begin_fast(const struct lapse_lane *lane)
{
    return LAPSE_LIKELY(lane_can_start_fast(lane)) && LAPSE_LIKELY(lane->stack.top != lane->stack.ceiling);
}

/* Adds a frame, all but its time, for a scope whose attributes have been put at writer_next(). */
LAPSE_INLINE struct lapse_frame *push_frame(struct lapse_lane *lane, uint32_t label, uint64_t tag,
                                            uint32_t attribute_bytes)
{
    struct lapse_frame *frame = ++lane->stack.top;
    frame->tag = tag;
    frame->label_and_flags = label | (attribute_bytes ? (uint64_t)LAPSE_FRAME_HAS_ATTRIBUTES << 32 : 0);
    if (attribute_bytes)
        frame->attributes = (struct lapse_extent){ lane->writer.length, attribute_bytes };
    return frame;
}

/* Begins a scope with a short label, in a lane that can_begin_fast() and whose writer has that `length`. It gives the
 * lane back, and returns `result`. All else is done before the clock is read, so that little of it is counted in the
 * scope. */
LAPSE_INLINE uint64_t begin_fast(struct lapse_lane *lane, size_t length, lapse_label label, uint64_t tag,
                                 uint32_t attribute_bytes, uint64_t result)
{
    struct lapse_writer *writer = &lane->writer;
    struct lapse_frame *frame = push_frame(lane, label, tag, attribute_bytes);
    uint64_t now = writer_now_fast(writer), dt = now - writer->ticks;
    if (!writer_is_short_gap(writer, dt, now))
        return lapse_lane_begin_after_gap(lane, result, now, length + attribute_bytes);
    frame->ticks = writer->ticks = now;
    writer_put_short_begin(writer, length + attribute_bytes, dt, label);
    lane_give_back(lane);
    return result;
}

/* The same two under --min-duration. */

LAPSE_INLINE bool can_hold_fast(const struct lapse_lane *lane)
{
    return held_can_be_fast(lane) && lane->stack.top != lane->stack.ceiling;
}

LAPSE_INLINE uint64_t hold_fast(struct lapse_lane *lane, lapse_label label, uint64_t tag, uint64_t result)
{
    push_frame(lane, label, tag, 0);
    lapse_held_begin_fast(lane);
    return result;
}

/* Whether the end is of the innermost scope, and nothing is unusual. */
LAPSE_INLINE bool can_end_fast(const struct lapse_lane *lane, uint64_t tag)
{
    return lane_can_end_fast(lane) && LAPSE_LIKELY(lane->stack.top->tag == tag);
}

/* Ends the innermost scope, gives the lane back, and returns `result`. */
LAPSE_INLINE int end_fast(struct lapse_lane *lane, size_t length, int result)
{
    struct lapse_writer *writer = &lane->writer;
    lane->stack.top--;
    uint64_t now = writer_now_fast(writer), dt = now - writer->ticks;
    if (writer_is_short_gap(writer, dt, now))
        writer_put_short_end(writer, length, dt);
    else if (writer_is_medium_gap(writer, dt, now))
        writer_put_medium_end(writer, length, dt);
    else
        return lapse_lane_end_after_long_gap(lane, result, now);
    writer->ticks = now;
    lane_give_back(lane);
    return result;
}

/* lapse_record_scope_begin_event() for a short label alone, in the function that the program itself calls.
 *
 * Stacks grow down, so one comparison shows that no jump has skipped the innermost scope if that is a caller's, or has
 * no anchor. */
LAPSE_INLINE uint64_t record_scope_begin_anchored(lapse_label label, uintptr_t anchor)
{
    struct lapse_lane *lane = lane_take();
    size_t length = writer_length(&lane->writer);
    uint64_t tag = LAPSE_SCOPE_HOME(anchor).anchor;
    if (!can_begin_fast(lane) || LAPSE_UNLIKELY(lane->stack.top->tag <= tag))
        return lapse_lane_begin_at_home(lane, LAPSE_SCOPE_HOME(anchor), label);
    return begin_fast(lane, length, label, tag, 0, tag);
}

/* lapse_record_scope_end(), which leaves all that is unusual to `end_slowly`. */
LAPSE_INLINE void record_scope_end_or(uint64_t token, void (*end_slowly)(uint64_t token))
{
    struct lapse_lane *lane = lane_take();
    size_t length = writer_length(&lane->writer);
    if (LAPSE_LIKELY(can_end_fast(lane, token))) {
        end_fast(lane, length, 0);
    } else {
        lane_give_back(lane);
        end_slowly(token);
    }
}

/* lapse_record_push(). */
LAPSE_INLINE int record_push(uint32_t domain, lapse_label label)
{
    struct lapse_lane *lane = lane_take();
    size_t length = writer_length(&lane->writer);
    if (LAPSE_UNLIKELY(!label_is_short(label)) || !can_begin_fast(lane))
        return lapse_lane_push_slowly(lane, label, domain);
    return (int)begin_fast(lane, length, label, LAPSE_TAG_PUSH | domain, 0, lane->stack.levels[domain]++);
}

/* lapse_record_push_named() for a terminated name, which it seldom needs to measure. */
LAPSE_INLINE int record_push_string(uint32_t domain, lapse_label site, const char *name)
{
    /* What it remembers changes by single stores, so it can be read without taking the lane. */
    const struct lapse_name *recent = recent_match(lapse_own_lane, site, name);
    return LAPSE_LIKELY(recent) ? record_push(domain, recent->value) : lapse_record_push_new_string(domain, site, name);
}

/* lapse_record_pop(). */
LAPSE_INLINE int record_pop(uint32_t domain)
{
    struct lapse_lane *lane = lane_take();
    size_t length = writer_length(&lane->writer);
    if (LAPSE_UNLIKELY(!can_end_fast(lane, LAPSE_TAG_PUSH | domain)))
        return lapse_lane_pop_slowly(lane, domain);
    return end_fast(lane, length, (int)--lane->stack.levels[domain]);
}

#endif
