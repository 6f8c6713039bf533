/* Turns spans' lives, lock waits and flows into instances. */
#include "tool/analyze/timing.h"

static struct instance instance_between(const struct point *start, int64_t end_ns, bool is_open, bool is_clipped)
{
    int64_t length_ns = end_ns - start->time_ns;
    return (struct instance){
        .start_ns = start->time_ns,
        .end_ns = end_ns,
        .self_ns = length_ns,
        .total_ns = is_open ? 0 : length_ns,
        .label = start->label,
        .name = start->name,
        .thread = start->thread,
        .end_thread = start->thread,
        .kind = INSTANCE_RANGE,
        .flags = (is_open ? INSTANCE_OPEN : 0) | (is_clipped ? INSTANCE_CLIPPED : 0),
        .attributes = start->attributes,
    };
}

struct instance instance_of_life(const struct span_life *span)
{
    struct instance life = instance_between(&span->created, span->closed_ns, span->is_open, span->is_clipped);
    life.self_ns = MIN(span->busy_ns, life.self_ns);
    return life;
}

struct instance instance_of_wait(const struct lock_time *lock)
{
    return instance_between(&lock->start, lock->end_ns, lock->is_open, lock->is_clipped);
}

void visit_span_life(void *sink, const struct span_life *span)
{
    struct instance life = instance_of_life(span);
    ((struct timing_sink *)sink)->add(sink, TIMING_SPAN_LIFE, &life);
}

void visit_lock_wait(void *sink, const struct lock_time *lock)
{
    if (lock->phase == LOCK_HOLD)
        return;
    struct instance wait = instance_of_wait(lock);
    ((struct timing_sink *)sink)->add(sink, TIMING_LOCK_WAIT, &wait);
}

void visit_flow(void *sink, const struct flow_life *flow)
{
    struct instance life = instance_between(&flow->start, flow->end_ns, flow->is_open, flow->is_clipped);
    ((struct timing_sink *)sink)->add(sink, TIMING_FLOW, &life);
}

const struct timing_words *timing_words(enum timing timing)
{
    static const struct timing_words words[] = {
        [TIMING_CALL] = { "call", "calls", "scopes" },
        [TIMING_SPAN_LIFE] = { "span life", "span lives", "span_lives" },
        [TIMING_LOCK_WAIT] = { "lock wait", "lock waits", "lock_waits" },
        [TIMING_FLOW] = { "flow", "flows", "flows" },
    };
    return &words[timing];
}
