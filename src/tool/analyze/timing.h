/* The things that have a duration, in one shape. A span's life, a lock wait and a flow are passed on as instances, so
 * that what counts, ranks or compares calls serves them too. */
#ifndef LAPSE_ANALYZE_TIMING_H
#define LAPSE_ANALYZE_TIMING_H

#include "tool/analyze/walk.h"

/* A call is a scope, a span's turn, a range or an interval. A report's passes leave out flows, which cost more. */
enum timing { TIMING_CALL, TIMING_SPAN_LIFE, TIMING_LOCK_WAIT, TIMING_FLOW, REPORTED_TIMINGS = TIMING_FLOW };

/* A visitor's context that starts with this may have the three functions below as its `span`, `lock` and `flow`.
 * The instance has no parent and does not nest. The self time of a span's life is its busy time. */
struct timing_sink {
    void (*add)(void *context, enum timing timing, const struct instance *instance);
};

struct instance instance_of_life(const struct span_life *span);
struct instance instance_of_wait(const struct lock_time *lock);

void visit_span_life(void *sink, const struct span_life *span);
void visit_lock_wait(void *sink, const struct lock_time *lock); /* failed waits too, but no holds */
void visit_flow(void *sink, const struct flow_life *flow);

/* What outputs call each: such as "span life", "span lives", and in JSON "span_lives". */
struct timing_words {
    const char *one;
    const char *many;
    const char *key;
};

const struct timing_words *timing_words(enum timing timing);

#endif
