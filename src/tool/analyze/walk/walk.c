/* The walk's loop: reads batches, and hands each event to the file that follows its kind. */
#include "tool/analyze/walk/walker.h"
#include "tool/read/memory.h"

#include <string.h>

#define PROGRESS_STEP 0.001

/* What an output may take for a name's row once the walk is over, when nothing checks for memory any more. */
enum { ROW_MEMORY_BYTES = 2048 };

static void visit_mark(struct walker *walker, const struct event *event)
{
    if (!window_holds(walker, event->time_ns) || !walker_wants(walker, event, event->attributes))
        return;
    walker->selection->matched++;
    if (walker->visitor.mark) {
        struct point mark = walker_point(walker, event);
        walker->visitor.mark(walker->visitor.context, &mark);
    }
}

static void visit_unknown(struct walker *walker, const struct event *event)
{
    if (!window_holds(walker, event->time_ns) || !walker_wants(walker, event, event->attributes))
        return;
    walker->selection->matched++;
    walker_visit_other(walker, (struct generic_event){ "unknown", walker_point(walker, event), .is_instant = true });
}

/* A name given before the window still holds in it. */
static void visit_resource(struct walker *walker, const struct event *event)
{
    if (event->time_ns >= walker->to_ns || !walker_wants(walker, event, event->attributes))
        return;
    walker->selection->matched += window_holds(walker, event->time_ns);
    if (walker->visitor.resource) {
        struct resource_name resource = { walker_point(walker, event), event->position, event->id,
                                          event->flags & EVENT_RELEASED };
        walker->visitor.resource(walker->visitor.context, &resource);
    }
}

/* An event that neither opens nor closes a scope. */
static void follow_other(struct walker *walker, const struct event *event)
{
    walker->selection->serial++;
    bool is_of_span = event->kind == EVENT_SPAN_NEW || event->kind == EVENT_SPAN_CLOSE;
    bool is_out_of_order = event->kind == EVENT_INTERVAL || event->kind == EVENT_RANGE_DISCARD ||
                           (event->flags & EVENT_RESTATED && is_of_span);
    if (!is_out_of_order) {
        bool is_ending = event->kind == EVENT_AMEND || event->kind == EVENT_STALL || event->kind == EVENT_USAGE ||
                         event->kind == EVENT_RANGE_END;
        walk_scopes_reach(walker, &walker->threads[event->thread], event->time_ns, is_ending);
    }
    switch (event->kind) {
    case EVENT_AMEND:
        walk_scopes_amend(walker, event);
        break;
    case EVENT_MARK:
        visit_mark(walker, event);
        break;
    case EVENT_STALL:
        walker->selection->seen--;
        walk_scopes_stall(walker, event);
        break;
    case EVENT_USAGE:
        walker->selection->seen--;
        walk_usage_follow(walker, event);
        break;
    case EVENT_COUNTER_SET:
    case EVENT_COUNTER_ADD:
        walk_counters_change(walker, event);
        break;
    case EVENT_RANGE_START:
        walk_ranges_start(walker, event);
        break;
    case EVENT_RANGE_END:
    case EVENT_RANGE_DISCARD:
        walk_ranges_end(walker, event, event->kind == EVENT_RANGE_END ? flags_of_end(event) : INSTANCE_LOST);
        break;
    case EVENT_INTERVAL:
        walk_ranges_interval(walker, event);
        break;
    case EVENT_SPAN_NEW:
        walk_spans_create(walker, event);
        break;
    case EVENT_SPAN_AMEND:
        walk_spans_amend(walker, g_hash_table_lookup(walker->spans, &event->id), event->attributes);
        break;
    case EVENT_SPAN_CLOSE:
        walk_spans_close(walker, event);
        break;
    case EVENT_LOCK:
        walk_locks_step(walker, event);
        break;
    case EVENT_RESOURCE:
        visit_resource(walker, event);
        break;
    case EVENT_FLOW_START:
    case EVENT_FLOW_STEP:
    case EVENT_FLOW_END:
        walk_flows_follow(walker, event);
        break;
    case EVENT_UNKNOWN:
        visit_unknown(walker, event);
        break;
    default:
        break;
    }
}

static void follow(struct walker *walker, const struct event *event)
{
    switch (event->kind) {
    case EVENT_SCOPES:
        walk_scopes_follow_run(walker, event);
        break;
    case EVENT_BEGIN:
        walk_scopes_begin(walker, event);
        break;
    case EVENT_END:
        walk_scopes_end(walker, event->thread, event->position, event->time_ns, flags_of_end(event));
        break;
    case EVENT_ABANDON:
        walk_scopes_end(walker, event->thread, event->position, event->time_ns, INSTANCE_OPEN | INSTANCE_ABANDONED);
        break;
    case EVENT_DISCARD:
        walk_scopes_end(walker, event->thread, event->position, event->time_ns, INSTANCE_LOST);
        break;
    case EVENT_THREAD_END:
        walker->selection->seen--;
        walk_scopes_finish(walker, event->thread, event->time_ns, INSTANCE_OPEN | INSTANCE_ABANDONED);
        break;
    case EVENT_SAMPLE:
        walk_samples_visit(walker, event);
        break;
    default:
        follow_other(walker, event);
    }
}

static void follow_batch(struct walker *walker, const struct event *event, const struct event *end)
{
    walker_learn_definitions(walker);
    walker->selection->seen += (uint64_t)(end - event);
    for (; event < end; event++)
        follow(walker, event);
}

/* Reads to the end, and follows the events if `follows`. Returns false if it did not get there. */
static bool read_pass(struct walker *walker, bool follows, GError **error)
{
    struct selection *selection = walker->selection;
    const struct event *events;
    double reported = 0;
    for (size_t count; (count = selection_read(selection, &events, error));) {
        if (follows)
            follow_batch(walker, events, events + count);
        if (walker->visitor.stop && *walker->visitor.stop)
            return false;
        if (selection->progress && trace_progress(selection->trace) >= reported + PROGRESS_STEP) {
            reported = trace_progress(selection->trace);
            selection->progress(MIN(reported, 0.999));
        }
    }
    return !*error && (!walker->verdicts || verdicts_check(walker->verdicts, error)) &&
           memory_allows(walker->model->names->len * (size_t)ROW_MEMORY_BYTES, error);
}

static bool read_events(struct walker *walker, GError **error)
{
    const struct selection *selection = walker->selection;
    if (filter_needs_thread_names(&selection->filter)) {
        selection_rewind(selection, INT64_MIN, INT64_MAX);
        if (!read_pass(walker, false, error))
            return false;
        walker_learn_definitions(walker);
    }
    /* Verdicts go by each event's number, so none may be skipped. */
    if (walker->verdicts)
        selection_rewind(selection, INT64_MIN, INT64_MAX);
    else
        selection_rewind(selection, walker->visitor.reads_from_start ? INT64_MIN : walker->from_ns, walker->to_ns);
    return read_pass(walker, true, error);
}

static void finish(struct walker *walker)
{
    for (uint32_t thread = 0; thread < walker->thread_count; thread++)
        walk_scopes_finish(walker, thread, walker_last_ns(walker, thread),
                           walker->is_cut_off ? INSTANCE_LOST : INSTANCE_OPEN);
    walker->selection->crowding = walk_crowding(walker);
    walk_ranges_finish(walker);
    walk_spans_finish(walker);
    walk_counters_finish(walker);
    walk_locks_finish(walker);
    walk_flows_finish(walker);
    g_hash_table_unref(walker->categories);
    g_array_unref(walker->function_names);
    g_free(walker->labels);
    g_free(walker->threads);
}

/* `flows` holds what an earlier pass left unpaired. Sets `*has_unpaired_flows` if this one met any point too early. */
static bool walk_once(struct selection *selection, const struct visitor *visitor, GHashTable *flows,
                      bool *has_unpaired_flows, GError **error)
{
    struct walker walker = {
        .selection = selection,
        .visitor = *visitor,
        .model = trace_model(selection->trace),
        .from_ns = selection->filter.from_ns,
        .to_ns = MAX(selection->filter.from_ns, selection->filter.to_ns),
        .is_plain = filter_keeps_all(&selection->filter) && !selection->subtracts_overhead,
        .keeps_attributes = !visitor->ignores_attributes || selection->filter.categories,
        .verdicts = filter_chooses_calls(&selection->filter) ? selection->prepared->verdicts : NULL,
        .categories = g_hash_table_new(NULL, NULL),
        .function_names = g_array_new(false, true, sizeof(uint8_t)),
        .spans = keyed_table_new(NULL),
        .counters = keyed_table_new(g_free),
        .locks = keyed_table_new(g_free),
        .lock_parties = walk_locks_new_parties(),
        .flows = flows,
    };
    selection->matched = selection->seen = selection->serial = selection->has_flows = 0;
    distribution_clear(&selection->stalls);
    GError *failure = NULL;
    walker.is_cut_off = !read_events(&walker, &failure);
    selection->is_walked = !walker.is_cut_off;
    finish(&walker);
    *has_unpaired_flows = walker.has_unpaired_flows;
    if (selection->progress)
        selection->progress(1);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

/* Pairs the flows in a pass of its own, so that the visitor's pass knows the name of every point. A window that holds
 * any flow is read from the start of the trace, where the flows may have started. */
static bool walk_with_flows(struct selection *selection, struct visitor visitor, GHashTable *flows, GError **error)
{
    struct visitor silent = { .ignores_attributes = visitor.ignores_attributes,
                              .reads_from_start = visitor.reads_from_start };
    bool unused;
    if (!walk_once(selection, &silent, flows, &unused, error))
        return false;
    if (selection->has_flows && selection->filter.from_ns > 0 && !visitor.reads_from_start) {
        silent.reads_from_start = visitor.reads_from_start = true;
        g_hash_table_remove_all(flows);
        if (!walk_once(selection, &silent, flows, &unused, error))
            return false;
    }
    return walk_once(selection, &visitor, flows, &unused, error);
}

/* Reads the trace again, only to tell which of the unpaired points really have no start. */
static bool recount_unknown_flows(struct selection selection, GHashTable *flows, GError **error)
{
    uint64_t *problems = trace_model(selection.trace)->problems;
    uint64_t counted[PROBLEM_KINDS];
    memcpy(counted, problems, sizeof counted);
    struct visitor silent = { .ignores_attributes = true, .reads_from_start = true };
    selection.stalls = (struct distribution){ 0 };
    bool is_done = walk_once(&selection, &silent, flows, &(bool){ false }, error);
    distribution_clear(&selection.stalls);
    counted[PROBLEM_UNKNOWN_FLOWS] = problems[PROBLEM_UNKNOWN_FLOWS];
    memcpy(problems, counted, sizeof counted);
    return is_done;
}

bool walk(struct selection *selection, const struct visitor *visitor, GError **error)
{
    g_autoptr(GHashTable) flows = walk_flows_new();
    if (visitor->flow || visitor->flow_point)
        return walk_with_flows(selection, *visitor, flows, error);
    bool has_unpaired_flows;
    return walk_once(selection, visitor, flows, &has_unpaired_flows, error) &&
           (!has_unpaired_flows || recount_unknown_flows(*selection, flows, error));
}
