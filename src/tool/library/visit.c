/* Hands a trace's events, and the rows of its tree, to a callback of <lapse/report.h>. */
#include "tool/analyze/usage_sum.h"
#include "tool/library/open_report.h"
#include "tool/output/labels.h"
#include "tool/output/views/function_list.h"
#include "tool/output/views/outline.h"

#include <errno.h>

struct relay {
    const struct model *model;
    int (*visit)(void *context, const struct lapse_report_event *event);
    void *context;
    int result;
    bool has_stopped;
};

static struct lapse_report_usage describe_usage(struct usage_figures figures)
{
    int64_t parts[USAGE_PARTS];
    for (int part = 0; part < USAGE_PARTS; part++)
        parts[part] = usage_figures_know(&figures, part) ? figures.usage.of[part] : -1;
    return (struct lapse_report_usage){ parts[USAGE_CPU],         parts[USAGE_BLOCKED],
                                        parts[USAGE_PREEMPTED],   parts[USAGE_RECORDER],
                                        parts[USAGE_PAGE_FAULTS], figures.has_cpu ? figures.self_cpu_ns : -1 };
}

static struct lapse_report_event describe(const struct model *model, enum lapse_report_kind kind,
                                          const struct point *at)
{
    const struct name *name = model_name(model, at->name);
    const struct label *label = model_label(model, at->label);
    const struct thread *thread = model_thread(model, at->thread);
    const struct attributes *attributes = at->attributes ? at->attributes : &(struct attributes){ 0 };
    return (struct lapse_report_event){
        .kind = kind,
        .depth = at->scope ? at->scope->depth + 1 : 0,
        .domain = model_domain(model, name->domain),
        .name = name->text,
        .category = attributes->category ? attributes->category : "",
        .track = "",
        .file = label->file,
        .thread_name = thread->name,
        .fields = attributes->fields,
        .field_count = attributes->field_count,
        .pid = model_process(model, thread->process)->pid,
        .tid = thread->tid,
        .start_ns = at->time_ns,
        .end_ns = at->time_ns,
        .line = label->line,
        .color = attributes->color,
        .usage = describe_usage((struct usage_figures){ .has_cpu = false }),
    };
}

static void pass_on(struct relay *relay, const struct lapse_report_event *event)
{
    if (!relay->has_stopped)
        relay->result = relay->visit(relay->context, event);
    relay->has_stopped = relay->result != 0;
}

static void relay_instance(void *context, struct instance *instance)
{
    static const enum lapse_report_kind kinds[] = {
        [INSTANCE_SCOPE] = LAPSE_REPORT_SCOPE,
        [INSTANCE_TURN] = LAPSE_REPORT_TURN,
        [INSTANCE_RANGE] = LAPSE_REPORT_RANGE,
        [INSTANCE_INTERVAL] = LAPSE_REPORT_INTERVAL,
    };
    struct relay *relay = context;
    if (instance->flags & INSTANCE_LOST)
        return;
    struct point at = instance_start(instance);
    struct lapse_report_event event = describe(relay->model, kinds[instance->kind], &at);
    if (instance_track(instance) != NO_ID)
        event.track = name_of_label(relay->model, instance_track(instance))->text;
    event.depth = instance->depth;
    event.end_ns = instance->end_ns;
    event.self_ns = instance->self_ns;
    event.usage = describe_usage(usage_of_instance(instance));
    event.is_open = instance->flags & INSTANCE_OPEN;
    event.is_clipped = instance->flags & INSTANCE_CLIPPED;
    pass_on(relay, &event);
}

static void relay_mark(void *context, const struct point *mark)
{
    struct relay *relay = context;
    struct lapse_report_event event = describe(relay->model, LAPSE_REPORT_MARK, mark);
    pass_on(relay, &event);
}

static void relay_counter(void *context, const struct counter_sample *sample)
{
    struct relay *relay = context;
    if (sample->is_restated)
        return;
    enum lapse_report_kind kind = sample->is_delta ? LAPSE_REPORT_COUNTER_DELTA : LAPSE_REPORT_COUNTER_VALUE;
    struct lapse_report_event event = describe(relay->model, kind, &sample->at);
    event.amount = sample->amount;
    event.total = sample->total;
    pass_on(relay, &event);
}

static void relay_span(void *context, const struct span_life *span)
{
    struct relay *relay = context;
    struct lapse_report_event event = describe(relay->model, LAPSE_REPORT_SPAN, &span->created);
    event.end_ns = span->closed_ns;
    event.self_ns = span->busy_ns;
    event.is_open = span->is_open;
    pass_on(relay, &event);
}

static void relay_lock(void *context, const struct lock_time *lock)
{
    static const enum lapse_report_kind kinds[] = {
        [LOCK_WAIT] = LAPSE_REPORT_LOCK_WAIT,
        [LOCK_FAILED_WAIT] = LAPSE_REPORT_LOCK_FAILED_WAIT,
        [LOCK_HOLD] = LAPSE_REPORT_LOCK_HOLD,
    };
    struct relay *relay = context;
    struct lapse_report_event event = describe(relay->model, kinds[lock->phase], &lock->start);
    event.end_ns = lock->end_ns;
    event.is_open = lock->is_open;
    pass_on(relay, &event);
}

static void relay_flow(void *context, const struct flow_life *flow)
{
    struct relay *relay = context;
    struct lapse_report_event event = describe(relay->model, LAPSE_REPORT_FLOW, &flow->start);
    event.end_ns = flow->end_ns;
    event.is_open = flow->is_open;
    event.is_clipped = flow->is_clipped;
    event.flow_id = flow->id;
    pass_on(relay, &event);
}

static void relay_flow_point(void *context, const struct flow_point *point)
{
    struct relay *relay = context;
    struct lapse_report_event event = describe(relay->model, LAPSE_REPORT_FLOW_START + point->phase, &point->at);
    event.flow_id = point->id;
    if (!point->is_clipped)
        pass_on(relay, &event);
}

int lapse_report_visit_events(struct lapse_report *report, const struct lapse_report_options *options,
                              int (*visit)(void *context, const struct lapse_report_event *event), void *context)
{
    struct report_options chosen;
    int result = library_select(report, options, &chosen);
    if (result < 0)
        return result;
    if (!visit)
        return library_fail(EINVAL, "lapse_report_visit_events() needs a function to call.");
    if ((result = library_prepare(report)) < 0)
        return result;
    struct relay relay = { .model = trace_model(report->selection.trace), .visit = visit, .context = context };
    struct visitor visitor = {
        .context = &relay,
        .end = relay_instance,
        .mark = relay_mark,
        .counter = relay_counter,
        .span = relay_span,
        .lock = relay_lock,
        .flow = relay_flow,
        .flow_point = relay_flow_point,
        .stop = &relay.has_stopped,
    };
    GError *error = NULL;
    return walk(&report->selection, &visitor, &error) ? relay.result : library_fail_with(EIO, error);
}

static int visit_root(const struct outline *outline, const struct tree_node *root,
                      int (*visit)(void *context, const struct lapse_report_node *node), void *context)
{
    g_autoptr(GString) member = g_string_new(NULL);
    append_root(member, outline, root);
    int result = 0;
    for (const struct tree_node *node = root; !result && (node = outline_next(outline, root, node));) {
        const struct name *name = model_name(outline->model, node->name);
        struct lapse_report_node row = {
            .domain = model_domain(outline->model, name->domain),
            .name = name->text,
            .member = member->str,
            .count = node->count,
            .open = node->open,
            .total_ns = node->total_ns,
            .self_ns = node->self_ns,
            .depth = node->depth,
            .is_folded = node->flags & TREE_FOLDED,
            .is_stub = node->flags & TREE_STUB,
            .is_range = node->flags & TREE_RANGE,
            .samples = node->samples,
        };
        result = visit(context, &row);
    }
    return result;
}

/* What precedes a visit of a view's rows. */
static int prepare_view(struct lapse_report *report, const struct lapse_report_options *options,
                        const struct view *view, bool has_callback, struct report_options *chosen)
{
    int result = library_select(report, options, chosen);
    if (result < 0)
        return result;
    if (!has_callback)
        return library_fail(EINVAL, "lapse_report_visit_%s() needs a function to call.", view->name);
    chosen->view = view->name;
    GError *error = NULL;
    return report_check(chosen, &error) ? library_prepare(report) : library_fail_with(EINVAL, error);
}

int lapse_report_visit_tree(struct lapse_report *report, const struct lapse_report_options *options,
                            int (*visit)(void *context, const struct lapse_report_node *node), void *context)
{
    struct report_options chosen;
    int result = prepare_view(report, options, &tree_view, visit, &chosen);
    if (result < 0)
        return result;
    GError *error = NULL;
    struct outline outline;
    if (!outline_open(&outline, &report->selection, &chosen, false, &error))
        return library_fail_with(EIO, error);
    const GPtrArray *roots = tree_roots(outline.tree);
    for (guint i = 0; i < roots->len && !result; i++)
        result = visit_root(&outline, g_ptr_array_index(roots, i), visit, context);
    outline_close(&outline);
    return result;
}

int lapse_report_visit_functions(struct lapse_report *report, const struct lapse_report_options *options,
                                 int (*visit)(void *context, const struct lapse_report_function *function),
                                 void *context)
{
    struct report_options chosen;
    int result = prepare_view(report, options, &functions_view, visit, &chosen);
    if (result < 0)
        return result;
    GError *error = NULL;
    struct function_list list;
    if (!function_list_open(&list, &report->selection, &chosen, false, &error))
        return library_fail_with(EIO, error);
    for (guint i = 0; i < list.ids->len && !result; i++) {
        uint32_t id = g_array_index(list.ids, uint32_t, i);
        const struct sampled_function *function = function_at(list.profile->call_stacks, id);
        const struct function_figures *figures = &list.profile->functions[id];
        struct lapse_report_function row = {
            .name = function->name,
            .module = function->module,
            .file = function->file,
            .self_samples = figures->self.samples,
            .total_samples = figures->total.samples,
            .self_cpu_ns = figures->self.cpu_ns,
            .total_cpu_ns = figures->total.cpu_ns,
            .line = function->line,
        };
        result = visit(context, &row);
    }
    function_list_close(&list);
    return result;
}
