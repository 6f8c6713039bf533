/* Pairs the points of flows by id, across threads and processes.
 *
 * Processes are read one after another, so a step or an end may be read before its start, or after the flow has ended
 * and been forgotten. Such a flow is *deferred*: it stays in the table, which walk() hands to a second pass. There,
 * every point finds its start already known. Any other flow leaves the table at its end. */
#include "tool/analyze/walk/walker.h"

struct tracked_flow {
    uint64_t id;
    struct flow_life life;    /* not yet clipped to the window. `end_ns` is the earliest end read in either pass */
    uint64_t unpaired_points; /* of this pass: those in the window that were read with no start known */
    bool has_start;
    bool has_end;
    bool is_wanted;
    bool is_deferred;
    bool is_lost;        /* its end may have been in a loss */
    bool has_read_start; /* in this pass */
    bool has_read_end;
};

static void free_flow(void *flow)
{
    attributes_release(((struct tracked_flow *)flow)->life.start.attributes);
    g_free(flow);
}

GHashTable *walk_flows_new(void)
{
    return keyed_table_new(free_flow);
}

/* For a flow that starts before the window, only the second pass knows this at the start. */
static bool is_shown(const struct walker *walker, const struct tracked_flow *flow)
{
    int64_t start_ns = flow->life.start.time_ns;
    if (!flow->is_wanted || flow->is_lost || (start_ns < walker->from_ns && !flow->is_deferred))
        return false;
    return window_meets(walker, start_ns, flow->has_end ? flow->life.end_ns : model_length_ns(walker->model));
}

static void visit_point(struct walker *walker, const struct tracked_flow *flow, const struct event *event)
{
    if (!walker->visitor.flow_point || !is_shown(walker, flow))
        return;
    const struct point *start = &flow->life.start;
    bool is_clipped = !window_holds(walker, event->time_ns);
    struct flow_point point = {
        .at = { window_clamp(walker, event->time_ns), start->label, start->name, event->thread,
                is_clipped ? NULL : walker->threads[event->thread].visible, event->attributes },
        .id = flow->id,
        .category = start->attributes ? start->attributes->category : NULL,
        .phase = (enum flow_phase)(event->kind - EVENT_FLOW_START),
        .is_clipped = is_clipped,
        .is_in_next_scope = event->flags & EVENT_IN_NEXT_SCOPE,
    };
    walker->visitor.flow_point(walker->visitor.context, &point);
}

static void visit_flow(struct walker *walker, const struct tracked_flow *flow)
{
    if (!is_shown(walker, flow))
        return;
    struct flow_life life = flow->life;
    life.end_ns = flow->has_end ? life.end_ns : model_length_ns(walker->model);
    bool is_running = !flow->has_end && life.end_ns >= walker->to_ns;
    if (is_running)
        visit_point(walker, flow,
                    &(struct event){ .time_ns = life.end_ns, .kind = EVENT_FLOW_END, .thread = life.end_thread });
    life.is_open = !flow->has_end && !is_running;
    life.is_clipped = is_running || life.start.time_ns < walker->from_ns;
    life.start.time_ns = window_clamp(walker, life.start.time_ns);
    life.end_ns = MAX(window_clamp(walker, life.end_ns), life.start.time_ns); /* two hosts' clocks may disagree */
    walker->selection->matched++;
    if (walker->visitor.flow)
        walker->visitor.flow(walker->visitor.context, &life);
}

static void start_flow(struct walker *walker, struct tracked_flow *flow, const struct event *event)
{
    if (flow->has_read_start) { /* The id is in use again, as when a trace is merged with a part of itself. */
        visit_flow(walker, flow);
        flow->has_end = flow->has_read_end = false;
    }
    attributes_release(flow->life.start.attributes);
    flow->life.id = flow->id;
    flow->life.serial = walker->selection->serial;
    flow->life.start = walker_point(walker, event);
    flow->life.start.scope = NULL;
    flow->life.start.attributes = walker->keeps_attributes ? attributes_copy(event->attributes) : NULL;
    flow->life.end_thread = flow->has_end ? flow->life.end_thread : event->thread;
    flow->has_start = flow->has_read_start = true;
    flow->is_wanted = walker_wants(walker, event, event->attributes);
    visit_point(walker, flow, event);
}

void walk_flows_follow(struct walker *walker, const struct event *event)
{
    walker->selection->has_flows = true;
    if (event->time_ns >= walker->to_ns && event->kind != EVENT_FLOW_START)
        return;
    if (event->time_ns >= walker->to_ns && !g_hash_table_contains(walker->flows, &event->id))
        return;
    struct tracked_flow *flow = keyed_table_ensure(walker->flows, event->id, sizeof *flow);
    if (event->kind == EVENT_FLOW_START) {
        start_flow(walker, flow, event);
        return;
    }
    bool is_end = event->kind == EVENT_FLOW_END;
    bool is_in_window = window_holds(walker, event->time_ns);
    if ((flow->has_end && event->time_ns > flow->life.end_ns) || (is_end && flow->has_read_end)) {
        walker->model->problems[PROBLEM_UNKNOWN_FLOWS] += is_in_window;
        flow->life.end_ns = MIN(flow->life.end_ns, event->time_ns);
        return;
    }
    flow->unpaired_points += !flow->has_start && is_in_window;
    flow->is_deferred |= !flow->has_start || (is_in_window && flow->life.start.time_ns < walker->from_ns);
    if (is_end || !flow->has_end)
        flow->life.end_thread = event->thread;
    if (is_end) {
        flow->life.end_ns = event->time_ns;
        flow->has_end = flow->has_read_end = true;
    }
    if (is_in_window)
        visit_point(walker, flow, event);
    if (is_end && !flow->is_deferred) {
        visit_flow(walker, flow);
        g_hash_table_remove(walker->flows, &event->id);
    }
}

void walk_flows_finish(struct walker *walker)
{
    int64_t whole_from_ns = 0;
    for (uint32_t process = 0; process < walker->model->processes->len; process++) {
        const struct gap_list *losses = &model_process(walker->model, process)->losses;
        if (gaps_count(losses))
            whole_from_ns = MAX(whole_from_ns, gaps_at(losses, gaps_count(losses) - 1).end_ns);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, walker->flows);
    for (void *item; !walker->is_cut_off && g_hash_table_iter_next(&iterator, &item, NULL);) {
        struct tracked_flow *flow = item;
        walker->has_unpaired_flows |= flow->unpaired_points > 0;
        /* A start that was lost is counted already, as an overwritten or dropped event. */
        if (!flow->has_start && !walker_has_lost_events(walker))
            walker->model->problems[PROBLEM_UNKNOWN_FLOWS] += flow->unpaired_points;
        flow->is_lost = !flow->has_end && flow->life.start.time_ns < whole_from_ns;
        flow->is_deferred = true;
        visit_flow(walker, flow);
        flow->unpaired_points = flow->has_read_start = flow->has_read_end = false;
    }
}
