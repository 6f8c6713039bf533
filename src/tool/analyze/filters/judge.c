/* The pass that decides which calls --where and --longer-than choose. It has no window and no other filter, so a call
 * is judged by its whole length and its last fields. One that never ended is judged by how long it was open. */
#include "tool/analyze/filters/prepared.h"

struct judging {
    struct selection whole;
    struct verdicts *verdicts;
};

static void judge(struct judging *judging, uint64_t serial, int64_t length_ns, const struct attributes *attributes)
{
    const conditions *all = judging->whole.prepared->conditions;
    int64_t limit_ns = judging->whole.filter.longer_than_ns;
    if ((!limit_ns || length_ns > limit_ns) && (!all || conditions_hold(all, attributes)))
        verdicts_choose(judging->verdicts, serial, judging->whole.serial);
}

static void number_instance(void *context, struct instance *instance)
{
    instance->user[0] = ((struct judging *)context)->whole.serial;
}

static void judge_instance(void *judging, struct instance *instance)
{
    judge(judging, instance->user[0], instance->end_ns - instance->start_ns, instance->attributes);
}

static void judge_span(void *judging, const struct span_life *span)
{
    judge(judging, span->serial, span->closed_ns - span->created.time_ns, span->created.attributes);
}

static void judge_lock(void *judging, const struct lock_time *lock)
{
    judge(judging, lock->serial, lock->end_ns - lock->start.time_ns, lock->start.attributes);
}

static void judge_flow(void *judging, const struct flow_life *flow)
{
    judge(judging, flow->serial, flow->end_ns - flow->start.time_ns, flow->start.attributes);
}

static void judge_point(void *judging, const struct point *point)
{
    judge(judging, ((struct judging *)judging)->whole.serial, 0, point->attributes);
}

static void judge_counter(void *judging, const struct counter_sample *sample)
{
    judge_point(judging, &sample->at);
}

static void judge_resource(void *judging, const struct resource_name *resource)
{
    judge_point(judging, &resource->at);
}

static void judge_other(void *judging, const struct generic_event *event)
{
    judge_point(judging, &event->at);
}

bool judge_calls(struct selection *selection, GError **error)
{
    struct judging judging = { *selection, verdicts_new() };
    const struct filter *filter = &selection->filter;
    judging.whole.stalls = (struct distribution){ 0 };
    judging.whole.filter = FILTER_NONE;
    judging.whole.filter.where = filter->where;
    judging.whole.filter.longer_than_ns = filter->longer_than_ns;
    struct visitor of_calls = {
        .context = &judging,
        .begin = number_instance,
        .end = judge_instance,
        .mark = judge_point,
        .counter = judge_counter,
        .span = judge_span,
        .lock = judge_lock,
        .resource = judge_resource,
        .other = judge_other,
        .ignores_attributes = !filter->where,
    };
    /* Flows cost further passes, which most traces are spared. */
    struct visitor of_flows = { .context = &judging, .flow = judge_flow, .ignores_attributes = !filter->where };
    bool is_done =
        walk(&judging.whole, &of_calls, error) && (!judging.whole.has_flows || walk(&judging.whole, &of_flows, error));
    distribution_clear(&judging.whole.stalls);
    selection->prepared->verdicts = judging.verdicts;
    return is_done && verdicts_check(judging.verdicts, error);
}
