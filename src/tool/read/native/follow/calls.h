/* Turns the records of a followed lane into calls, for a visitor. */
#ifndef LAPSE_READ_NATIVE_FOLLOW_CALLS_H
#define LAPSE_READ_NATIVE_FOLLOW_CALLS_H

#include "tool/read/native/decode/batch.h"
#include "tool/read/native/follow/lives.h"

struct call_tracker {
    struct followed_source *source;
    const struct follow_visitor *visitor;
    struct followed_thread thread;
    struct life_origin origin;
    uint64_t thread_number;
    uint32_t capacity;  /* of the thread's stack */
    int64_t event_ns;   /* the time of the last record */
    int64_t counted_ns; /* how far self time has been counted, which may be later */
    uint64_t finished;  /* the lane's events so far, read or not */
    uint64_t skipped;   /* of those. The caller may take them */
    bool has_gap;       /* the caller sets this before a block that doesn't follow on */

    /* While it reads a checkpoint after a gap. */
    bool is_restating;
    uint32_t restated; /* how many scopes so far */
    uint32_t restated_depth;
};

/* The tracker must not move afterwards. */
void calls_init(struct call_tracker *tracker, struct followed_source *source, const struct follow_visitor *visitor);
/* Drops all that is open. */
void calls_clear(struct call_tracker *tracker);

/* Follows all of a batch that holds its first items, from a block with those flags. Returns false if it is malformed.
 */
bool calls_follow(struct call_tracker *tracker, struct batch *batch, uint32_t block_flags);

/* Follows a begin that its writer holds. It may be older than the last poll. */
void calls_follow_held(struct call_tracker *tracker, const struct lapse_record *begin);
/* Undoes that, given the depth of the stack before it, and the id of a range or a span or else 0. */
void calls_take_back(struct call_tracker *tracker, uint32_t depth, uint64_t id);

/* Counts the time until the source's present as the innermost scope's. */
void calls_catch_up(struct call_tracker *tracker);

#endif
