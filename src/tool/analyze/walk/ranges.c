/* The instances that don't nest: ranges, which may overlap and change thread, and intervals timed by the caller. */
#include "tool/analyze/distribution.h"
#include "tool/analyze/walk/frames.h"

/* Only those that the filters want are kept. */
struct tracked_range {
    struct id_entry entry;
    struct instance instance;
    struct thread_usage at_start;
    bool is_shown;
};

static struct instance instance_of(const struct walker *walker, const struct event *event, enum instance_kind kind)
{
    return (struct instance){
        .start_ns = event->time_ns,
        .label = event->label,
        .name = walker->labels[event->label].name,
        .thread = event->thread,
        .end_thread = event->thread,
        .kind = kind,
        .id = event->id,
        .attributes = walker->keeps_attributes ? attributes_copy(event->attributes) : NULL,
    };
}

/* Visits the begin. With `is_now`, the walk is at the instance's own event, and so knows the scopes around it. An
 * interval may have started before the innermost of them. */
static void show(struct walker *walker, struct instance *instance, bool is_now)
{
    if (instance->start_ns < walker->from_ns) {
        instance->start_ns = walker->from_ns;
        instance->flags |= INSTANCE_CLIPPED;
    }
    struct instance *parent =
        is_now ? frames_shown_around(&walker->threads[instance->thread], instance->start_ns) : NULL;
    instance->parent = parent;
    instance->depth = parent ? parent->depth + 1 : 0;
    walker->selection->matched++;
    if (walker->visitor.begin)
        walker->visitor.begin(walker->visitor.context, instance);
}

static void conclude(struct walker *walker, struct instance *instance, int64_t time_ns, uint16_t flags)
{
    instance->flags |= window_ending(walker, time_ns, flags);
    instance->end_ns = MAX(window_clamp(walker, time_ns), instance->start_ns);
    instance->self_ns = instance->end_ns - instance->start_ns;
    instance->total_ns = instance_has_ended(instance) ? instance->self_ns : 0;
    if (gaps_meet(&walker_process(walker, instance->thread)->pauses, instance->start_ns, instance->end_ns))
        instance->flags |= INSTANCE_HOLDS_PAUSE;
    count_if_open(walker, instance);
    if (walker->visitor.end)
        walker->visitor.end(walker->visitor.context, instance);
}

static void end_range(struct walker *walker, struct tracked_range *range, int64_t time_ns, uint16_t flags)
{
    if (!range->is_shown && time_ns > walker->from_ns) {
        range->is_shown = true;
        show(walker, &range->instance, false);
    }
    range->instance.parent = NULL;
    struct usage charged[USAGE_EXTENTS];
    if (range->at_start.flags && !(flags & (INSTANCE_OPEN | INSTANCE_LOST)))
        walk_usage_close_range(&walker->threads[range->instance.thread], &range->at_start, &range->instance, charged);
    if (range->is_shown)
        conclude(walker, &range->instance, time_ns, flags);
    attributes_release(range->instance.attributes);
}

void walk_ranges_start(struct walker *walker, const struct event *event)
{
    if (event->time_ns >= walker->to_ns || !walker_wants(walker, event, event->attributes))
        return;
    struct tracked_range *range = id_table_find(&walker->ranges, event->id);
    if (range)
        end_range(walker, range, event->time_ns, INSTANCE_LOST);
    else
        range = id_table_add(&walker->ranges, event->id, sizeof *range);
    range->instance = instance_of(walker, event, INSTANCE_RANGE);
    range->at_start = walker->threads[event->thread].usage;
    range->is_shown = event->time_ns >= walker->from_ns;
    if (range->is_shown)
        show(walker, &range->instance, true);
}

void walk_ranges_end(struct walker *walker, const struct event *event, uint16_t flags)
{
    struct tracked_range *range = id_table_find(&walker->ranges, event->id);
    if (!range)
        return;
    range->instance.end_thread = event->thread;
    if (walker->keeps_attributes && !attributes_amend(&range->instance.attributes, event->attributes, false))
        walker->model->problems[PROBLEM_CUT_TEXTS]++;
    end_range(walker, range, event->time_ns, flags);
    walker->selection->matched += range->is_shown;
    id_table_remove(&walker->ranges, range);
}

void walk_ranges_interval(struct walker *walker, const struct event *event)
{
    int64_t end_ns = add_durations(event->time_ns, MAX(event->duration_ns, 0));
    if (!window_meets(walker, event->time_ns, end_ns) || !walker_wants(walker, event, event->attributes))
        return;
    struct instance instance = instance_of(walker, event, INSTANCE_INTERVAL);
    show(walker, &instance, true);
    conclude(walker, &instance, end_ns, flags_of_end(event));
    attributes_release(instance.attributes);
}

static void end_open_range(void *context, void *item)
{
    struct walker *walker = context;
    struct tracked_range *range = item;
    uint32_t thread = range->instance.thread;
    int64_t last_ns = walker_last_ns(walker, thread);
    if (walker->is_cut_off)
        end_range(walker, range, last_ns, INSTANCE_LOST);
    else if (may_have_lost_end(walker, thread, range->instance.start_ns))
        end_range(walker, range, MIN(last_ns, walker->to_ns), INSTANCE_OPEN | INSTANCE_CLIPPED);
    else
        end_range(walker, range, last_ns, INSTANCE_OPEN);
}

void walk_ranges_finish(struct walker *walker)
{
    id_table_clear(&walker->ranges, end_open_range, walker);
}
