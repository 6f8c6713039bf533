/* Events of all tables take their ids from one count, so that a field's owner is unique. Flows and their points have a
 * count of their own, because visiting them costs a further pass, which the other tables can then do without. */
#include "tool/output/tables/rows.h"

#include "tool/analyze/selected_gaps.h"
#include "tool/analyze/summary.h"
#include "tool/output/labels.h"

#include <string.h>

/* Rows go to the sink in runs that fit in the processor's nearest cache. */
enum { RUN_DATA = 3072 };

#define FLOW_IDS (INT64_C(1) << (ID_BITS - 1))
#define BIT(name) (1U << name##_TABLE)

struct row_run {
    union datum *data; /* NULL if the table is not wanted */
    union datum *next;
    uint32_t uniform; /* as in `struct table_rows`, unless `is_mixed` */
    bool is_mixed;
};

/* A flow's point that belongs to the next scope of its thread. */
struct unbound_point {
    int64_t id;
    struct flow_point point;      /* with no attributes */
    struct attributes attributes; /* with no fields */
};

/* The data of an event's row that follow from its label. */
struct label_data {
    union datum domain; /* its text is NULL until they are worked out */
    union datum name;
    union datum file;
    union datum line;
};

struct row_maker {
    const struct row_sink *sink;
    const struct model *model;
    struct row_run runs[TABLE_COUNT];
    GArray *labels;         /* of struct label_data */
    GArray *unbound_points; /* by thread: a GSList of struct unbound_point */
    size_t unbound_count;
    GArray *has_stack;    /* of bool, by call stack: whether it has its row */
    GArray *has_function; /* likewise */
    uint64_t last_sort;   /* the thread and flags of the last instance */
    int64_t last_id;
    int64_t last_flow_id;
};

static inline union datum integer_if(bool is_known, int64_t number)
{
    return (union datum){ is_known ? number : NULL_INTEGER };
}

static inline union datum integer(int64_t number)
{
    return (union datum){ number };
}

static inline union datum real_if(bool is_known, double number)
{
    return (union datum){ .real = is_known ? number : NAN };
}

static inline union datum text(const char *string)
{
    return datum_of_text(string);
}

static inline union datum text_unless_empty(const char *string)
{
    return text(*string ? string : NULL);
}

static void flush(struct row_maker *maker, enum table_id table)
{
    struct row_run *run = &maker->runs[table];
    size_t count = run->data ? (size_t)(run->next - run->data) / table_schemas[table].column_count : 0;
    struct table_rows rows = { &table_schemas[table], run->data, count, run->is_mixed ? 0 : run->uniform };
    if (count)
        maker->sink->take(maker->sink->context, &rows);
    run->next = run->data;
    run->is_mixed = false;
}

static inline bool wants(const struct row_maker *maker, enum table_id table)
{
    return maker->runs[table].data;
}

/* `end` is past the row's last datum. */
static inline void end_row(struct row_maker *maker, enum table_id table, union datum *end)
{
    struct row_run *run = &maker->runs[table];
    ptrdiff_t width = end - run->next;
    LAPSE_ASSERT((size_t)width == table_schemas[table].column_count);
    run->next = end;
    if (end - run->data > RUN_DATA - width)
        flush(maker, table);
}

/* One datum at a time, so that the compiler stores each straight into its place. */
static inline union datum *put(union datum *at, const union datum *data, size_t count)
{
#pragma GCC unroll 32
    for (size_t i = 0; i < count; i++)
        at[i] = data[i];
    return at + count;
}
#define PUT(at, ...) put(at, (const union datum[]){ __VA_ARGS__ }, G_N_ELEMENTS(((const union datum[]){ __VA_ARGS__ })))

#define ADD_ROW(maker, table, ...)                                              \
    do {                                                                        \
        if (wants(maker, table))                                                \
            end_row(maker, table, PUT((maker)->runs[table].next, __VA_ARGS__)); \
    } while (0)

static void add_fields(struct row_maker *maker, int64_t id, const struct attributes *attributes)
{
    static const char *const types[] = { NULL, "i64", "u64", "f64", "i32", "u32", "f32", "bool", "string" };
    for (uint32_t i = 0; i < attributes->field_count; i++) {
        const struct lapse_field *field = &attributes->fields[i];
        ADD_ROW(maker, FIELDS_TABLE, integer(id), text(field->key), { .value = &field->value },
                text(types[field->value.type]));
    }
    flush(maker, FIELDS_TABLE); /* while the values last */
}

static LAPSE_NOINLINE const struct label_data *learn_label(struct row_maker *maker, uint32_t id)
{
    const struct label *label = model_label(maker->model, id);
    const struct name *name = model_name(maker->model, label->name);
    struct label_data *data = ARRAY_ITEM(maker->labels, struct label_data, id);
    *data = (struct label_data){ text(model_domain(maker->model, name->domain)), text(name->text),
                                 text_unless_empty(label->file), integer_if(*label->file, label->line) };
    return data;
}

static inline const struct label_data *known_label(const struct row_maker *maker, uint32_t id)
{
    const struct label_data *all = (const struct label_data *)maker->labels->data;
    return id < maker->labels->len && all[id].domain.text ? &all[id] : NULL;
}

/* Nine data, with which each event's row starts. */
#define EVENT_DATA(id, label, at)                                       \
    integer(id), (label)->domain, (label)->name, integer((at)->thread), \
        text((at)->attributes ? (at)->attributes->category : NULL),     \
        integer((at)->attributes ? (at)->attributes->color : 0), (label)->file, (label)->line, integer((at)->time_ns)

/* Adds the event's fields. Returns its label's data, or NULL if its own row is not wanted. */
static const struct label_data *start_event(struct row_maker *maker, enum table_id table, int64_t id,
                                            const struct point *at)
{
    if (at->attributes && wants(maker, FIELDS_TABLE))
        add_fields(maker, id, at->attributes);
    if (!wants(maker, table))
        return NULL;
    const struct label_data *known = known_label(maker, at->label);
    return known ? known : learn_label(maker, at->label);
}

#define ADD_EVENT(maker, table, id, at, ...)                                      \
    do {                                                                          \
        int64_t event_id = id;                                                    \
        const struct label_data *label = start_event(maker, table, event_id, at); \
        if (label)                                                                \
            ADD_ROW(maker, table, EVENT_DATA(event_id, label, at), __VA_ARGS__);  \
    } while (0)

/* Two data. What never ended stays out of sums and averages, as it does in reports. */
#define END_AND_DURATION(is_open, start_ns, end_ns) \
    integer_if(!(is_open), end_ns), integer_if(!(is_open), (end_ns) - (start_ns))

static inline union datum usage_part(const struct usage_figures *figures, enum usage_part part)
{
    return integer_if(usage_figures_know(figures, part), figures->usage.of[part]);
}

/* Six data. */
#define USAGE_DATA(figures)                                                                                            \
    usage_part(&(figures), USAGE_CPU), usage_part(&(figures), USAGE_BLOCKED), usage_part(&(figures), USAGE_PREEMPTED), \
        usage_part(&(figures), USAGE_RECORDER), usage_part(&(figures), USAGE_PAGE_FAULTS),                             \
        integer_if((figures).has_cpu, (figures).self_cpu_ns)

static union datum scope_id(const struct instance *scope)
{
    return integer_if(scope, scope ? (int64_t)scope->user[0] : 0);
}

static void add_point_row(struct row_maker *maker, const struct unbound_point *unbound, const struct instance *scope)
{
    struct point at = unbound->point.at;
    at.attributes = &unbound->attributes;
    ADD_EVENT(maker, FLOW_POINTS_TABLE, unbound->id, &at, scope_id(scope), integer((int64_t)unbound->point.id),
              text(flow_phase_name(unbound->point.phase) + strlen("flow ")));
}

/* `scope` is NULL if the thread began no other. */
static void bind_points(struct row_maker *maker, uint32_t thread, const struct instance *scope)
{
    GSList **list = ARRAY_ITEM(maker->unbound_points, GSList *, thread);
    for (*list = g_slist_reverse(*list); *list; *list = g_slist_delete_link(*list, *list)) {
        g_autofree struct unbound_point *unbound = (*list)->data;
        add_point_row(maker, unbound, scope);
        maker->unbound_count--;
    }
}

/* `user` holds the ids of the instance and of its parent. */
static void number_instance(void *context, struct instance *instance)
{
    struct row_maker *maker = context;
    instance->user[0] = (uint64_t)++maker->last_id;
    instance->user[1] = instance->parent ? instance->parent->user[0] : 0;
    if (G_UNLIKELY(maker->unbound_count) && instance_nests(instance))
        bind_points(maker, instance->thread, instance);
}

/* `kind`, `flags` and `attributes` are the instance's. They come apart from it so that they can be constants. */
LAPSE_INLINE void add_scope_row(struct row_maker *maker, const struct instance *instance,
                                const struct label_data *label, enum instance_kind kind, uint16_t flags,
                                const struct attributes *attributes, struct usage_figures usage)
{
    bool is_open = flags & INSTANCE_OPEN;
    bool nests = kind <= INSTANCE_TURN;
    uint32_t track = kind == INSTANCE_INTERVAL ? instance_track(instance) : NO_ID;
    struct point at = { .time_ns = instance->start_ns, .thread = instance->thread, .attributes = attributes };
    ADD_ROW(maker, SCOPES_TABLE, EVENT_DATA((int64_t)instance->user[0], label, &at),
            END_AND_DURATION(is_open, instance->start_ns, instance->end_ns), integer_if(!is_open, instance->self_ns),
            integer_if(nests && instance->user[1], (int64_t)instance->user[1]), integer_if(nests, instance->depth),
            text(instance_kind_name(kind)), integer(is_open), integer((flags & INSTANCE_CLIPPED) != 0),
            integer_if(!is_open, instance->end_thread), integer_if(kind == INSTANCE_TURN, (int64_t)instance->id),
            text(track != NO_ID ? name_of_label(maker->model, track)->text : NULL), USAGE_DATA(usage));
}

static LAPSE_NOINLINE void add_any_instance(struct row_maker *maker, const struct instance *instance)
{
    if (instance->flags & INSTANCE_LOST)
        return;
    struct point at = instance_start(instance);
    const struct label_data *label = start_event(maker, SCOPES_TABLE, (int64_t)instance->user[0], &at);
    if (!label)
        return;
    maker->runs[SCOPES_TABLE].is_mixed = true;
    add_scope_row(maker, instance, label, instance->kind, instance->flags, instance->attributes,
                  instance->flags & INSTANCE_OPEN ? (struct usage_figures){ 0 } : usage_of_instance(instance));
}

/* Most instances are plain: scopes that ended, with no attributes and no wait, and of the same thread and flags as the
 * one before. Much of their rows is constant, and the sink need not look for changes there. */
static void add_instance(void *context, struct instance *instance)
{
    struct row_maker *maker = context;
    const struct label_data *label = known_label(maker, instance->label);
    uint16_t flags = instance->flags & ~INSTANCE_RECURSIVE;
    uint64_t sort = key_of_pair(instance->thread, flags);
    if (G_UNLIKELY(!label || sort != maker->last_sort || flags & ~INSTANCE_HAS_USAGE ||
                   instance->kind != INSTANCE_SCOPE || instance->attributes)) {
        maker->last_sort = sort;
        add_any_instance(maker, instance);
    } else if (flags) {
        struct usage_figures on_cpu = { .usage.of[USAGE_CPU] = instance->end_ns - instance->start_ns,
                                        .self_cpu_ns = instance->self_ns,
                                        .has_cpu = true,
                                        .has_parts = true };
        add_scope_row(maker, instance, label, INSTANCE_SCOPE, 0, NULL, on_cpu);
    } else {
        add_scope_row(maker, instance, label, INSTANCE_SCOPE, 0, NULL, (struct usage_figures){ 0 });
    }
}

static uint32_t columns_uniform_among_plain_scopes(void)
{
    static const char *const names[] = { "thread_id",    "category",      "color",      "kind",  "open",
                                         "clipped",      "end_thread_id", "span_id",    "track", "blocked_ns",
                                         "preempted_ns", "recorder_ns",   "page_faults" };
    uint32_t columns = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        columns |= 1U << table_column_named(&table_schemas[SCOPES_TABLE], names[i], NULL);
    return columns;
}

static void add_mark(void *context, const struct point *mark)
{
    struct row_maker *maker = context;
    ADD_EVENT(maker, MARKS_TABLE, ++maker->last_id, mark, scope_id(mark->scope));
}

static void add_counter(void *context, const struct counter_sample *sample)
{
    struct row_maker *maker = context;
    if (!sample->is_restated)
        ADD_EVENT(maker, COUNTERS_TABLE, ++maker->last_id, &sample->at, scope_id(sample->at.scope),
                  real_if(true, sample->total), real_if(sample->is_delta, sample->amount));
}

static void add_span(void *context, const struct span_life *span)
{
    struct row_maker *maker = context;
    ADD_EVENT(maker, SPANS_TABLE, ++maker->last_id, &span->created,
              END_AND_DURATION(span->is_open, span->created.time_ns, span->closed_ns), integer(span->busy_ns),
              integer((int64_t)span->turns), integer((int64_t)span->id),
              integer_if(span->parent, (int64_t)span->parent), integer(span->is_open), integer(span->is_clipped));
}

static void add_lock(void *context, const struct lock_time *lock)
{
    struct row_maker *maker = context;
    ADD_EVENT(maker, LOCKS_TABLE, ++maker->last_id, &lock->start,
              END_AND_DURATION(lock->is_open, lock->start.time_ns, lock->end_ns), text(lock_phase_name(lock->phase)),
              integer((int64_t)lock->id), integer(lock->is_open), integer(lock->is_clipped));
}

static void add_flow(void *context, const struct flow_life *flow)
{
    struct row_maker *maker = context;
    ADD_EVENT(maker, FLOWS_TABLE, ++maker->last_flow_id, &flow->start,
              END_AND_DURATION(flow->is_open, flow->start.time_ns, flow->end_ns), integer((int64_t)flow->id),
              integer_if(!flow->is_open, flow->end_thread), integer(flow->is_open), integer(flow->is_clipped));
}

static void add_flow_point(void *context, const struct flow_point *point)
{
    struct row_maker *maker = context;
    if (point->is_clipped)
        return;
    struct unbound_point unbound = { .id = ++maker->last_flow_id, .point = *point };
    const struct attributes *attributes = g_steal_pointer(&unbound.point.at.attributes);
    if (attributes) {
        add_fields(maker, unbound.id, attributes);
        unbound.attributes = (struct attributes){ .category = attributes->category, .color = attributes->color };
    }
    if (!point->is_in_next_scope) {
        add_point_row(maker, &unbound, point->at.scope);
        return;
    }
    GSList **list = ARRAY_ITEM(maker->unbound_points, GSList *, point->at.thread);
    *list = g_slist_prepend(*list, g_memdup2(&unbound, sizeof unbound));
    maker->unbound_count++;
}

static void add_resource(void *context, const struct resource_name *resource)
{
    struct row_maker *maker = context;
    ADD_EVENT(maker, RESOURCES_TABLE, ++maker->last_id, &resource->at, text(resource_type_name(resource->nvtx_type)),
              integer(resource->nvtx_type), integer((int64_t)resource->id), integer(resource->released));
}

/* Adds the rows that a stack needs, and that are not in yet. */
static void add_stack(struct row_maker *maker, uint32_t id)
{
    const struct call_stacks *all = maker->model->call_stacks;
    for (; id != NO_STACK && mark_as_seen(maker->has_stack, id); id = stack_at(all, id)->callers) {
        const struct call_stack *stack = stack_at(all, id);
        const struct sampled_frame *frame = frame_at(all, stack->frame);
        const struct sampled_function *function = function_at(all, stack->function);
        ADD_ROW(maker, STACKS_TABLE, integer(id), integer_if(stack->callers != NO_STACK, stack->callers),
                integer(stack->depth - 1), integer(stack->function), text_unless_empty(frame->file),
                integer_if(frame->line, frame->line), integer(frame->is_inlined));
        if (mark_as_seen(maker->has_function, stack->function))
            ADD_ROW(maker, FUNCTIONS_TABLE, integer(stack->function), text(function->name),
                    text_unless_empty(function->module), text_unless_empty(function->file),
                    integer_if(function->line, function->line));
    }
}

static void add_sample(void *context, const struct stack_sample *sample)
{
    struct row_maker *maker = context;
    const struct call_stack *stack = stack_at(maker->model->call_stacks, sample->stack);
    add_stack(maker, sample->stack);
    int64_t id = ++maker->last_id;
    ADD_ROW(maker, SAMPLES_TABLE, integer(id), text(function_at(maker->model->call_stacks, stack->function)->name),
            integer(sample->thread), integer(sample->time_ns), scope_id(sample->scope), integer(sample->stack),
            integer(stack->function), integer(sample->weight), integer(sample->cpu_ns), integer(stack->is_cut));
}

static void add_gap(void *context, const struct selected_gap *gap)
{
    struct row_maker *maker = context;
    ADD_ROW(maker, GAPS_TABLE, text(gap->is_loss ? "loss" : "pause"), integer(gap->process),
            integer_if(gap->thread != NO_ID, gap->thread), integer_if(gap->start_ns != INT64_MIN, gap->start_ns),
            integer_if(gap->end_ns != INT64_MAX, gap->end_ns));
}

static void add_model(struct row_maker *maker)
{
    const struct model *model = maker->model;
    for (uint32_t id = 0; id < model->threads->len; id++) {
        const struct thread *thread = model_thread(model, id);
        ADD_ROW(maker, THREADS_TABLE, integer(id), integer(thread->process), integer(thread->tid),
                text(thread_title(thread)));
    }
    for (uint32_t id = 0; id < model->processes->len; id++) {
        const struct process *process = model_process(model, id);
        ADD_ROW(maker, PROCESSES_TABLE, integer(id), integer(process->pid),
                integer_if(process->rank >= 0, process->rank), text(process->name), text(process->command),
                text(process->host), text(process->clock), integer_if(model->wall_ns > 0, model->wall_ns));
    }
    for (int problem = 0; problem < PROBLEM_KINDS; problem++)
        ADD_ROW(maker, PROBLEMS_TABLE, text(problem_key(problem)), integer((int64_t)model->problems[problem]));
}

static bool read_events(struct row_maker *maker, struct selection *selection, GError **error)
{
    const struct row_sink *sink = maker->sink;
    bool wants_flows = sink->tables & (BIT(FLOWS) | BIT(FLOW_POINTS) | BIT(FIELDS));
    struct visitor visitor = {
        .context = maker,
        .begin = number_instance,
        .end = sink->tables & (BIT(SCOPES) | BIT(FIELDS)) ? add_instance : NULL,
        .mark = add_mark,
        .counter = add_counter,
        .span = add_span,
        .lock = add_lock,
        .flow = wants_flows ? add_flow : NULL,
        .flow_point = wants_flows ? add_flow_point : NULL,
        .resource = add_resource,
        .sample = add_sample,
        .stop = sink->stop,
        .ignores_attributes = sink->ignores_attributes && !wants(maker, FIELDS_TABLE),
        /* Ids count all that comes before, so nothing may be skipped. */
        .reads_from_start = !sink->ignores_ids || sink->tables & ~(BIT(SCOPES) | BIT(MARKS) | BIT(SAMPLES)),
    };
    bool is_read = walk(selection, &visitor, error);
    for (uint32_t thread = 0; thread < maker->unbound_points->len; thread++)
        bind_points(maker, thread, NULL);
    if (is_read && selection->is_walked) {
        add_model(maker);
        selection_visit_gaps(selection, add_gap, maker);
    }
    return is_read;
}

/* The buckets are the same for every name and trace, so distributions merge by adding their counts. */
static void add_distribution(struct row_maker *maker, const struct name *name, const struct distribution *durations)
{
    struct bucket next;
    size_t cursor = 0;
    for (bool has_next = distribution_next_bucket(durations, &cursor, &next); has_next;) {
        uint32_t index = distribution_bucket_of(next.low_ns);
        uint64_t count = 0;
        for (; has_next && distribution_bucket_of(next.low_ns) == index;
             has_next = distribution_next_bucket(durations, &cursor, &next))
            count += next.count;
        int64_t low_ns = distribution_bucket_low_ns(index);
        int64_t high_ns =
            index < distribution_bucket_of(INT64_MAX) ? distribution_bucket_low_ns(index + 1) - 1 : INT64_MAX;
        ADD_ROW(maker, DISTRIBUTION_TABLE, text(model_domain(maker->model, name->domain)), text(name->text),
                integer(low_ns + (high_ns - low_ns) / 2), integer(low_ns), integer(high_ns), integer((int64_t)count));
    }
}

static void add_summary(struct row_maker *maker, const struct name *name, const struct summary_row *row)
{
    const struct distribution *durations = &row->durations;
    struct usage_figures usage = usage_of_sum(&row->usage, row->total_ns, row->self_ns);
    bool has_any = durations->count;
    ADD_ROW(maker, SUMMARY_TABLE, text(model_domain(maker->model, name->domain)), text(name->text),
            integer((int64_t)durations->count), integer((int64_t)row->open), integer((int64_t)row->clipped),
            integer(row->total_ns), integer(row->self_ns), integer(durations->sum_ns),
            real_if(has_any, distribution_mean_ns(durations)), real_if(has_any, distribution_stddev_ns(durations)),
            integer_if(has_any, durations->min_ns), integer_if(has_any, distribution_percentile_ns(durations, 0.5)),
            integer_if(has_any, distribution_percentile_ns(durations, 0.9)),
            integer_if(has_any, distribution_percentile_ns(durations, 0.99)), integer_if(has_any, durations->max_ns),
            USAGE_DATA(usage));
    add_distribution(maker, name, durations);
}

static bool read_summary(struct row_maker *maker, struct selection *selection, GError **error)
{
    struct summary *summary = summary_of(selection, error);
    if (!summary)
        return false;
    for (uint32_t name = 0; name < maker->model->names->len; name++)
        if (summary_row(summary, name))
            add_summary(maker, model_name(maker->model, name), summary_row(summary, name));
    summary_free(summary);
    return true;
}

bool rows_read(struct selection *selection, const struct row_sink *sink, GError **error)
{
    g_autoptr(GArray) labels = g_array_new(false, true, sizeof(struct label_data));
    g_autoptr(GArray) unbound = g_array_new(false, true, sizeof(GSList *));
    g_autoptr(GArray) has_stack = g_array_new(false, true, sizeof(bool));
    g_autoptr(GArray) has_function = g_array_new(false, true, sizeof(bool));
    struct row_maker maker = { .sink = sink,
                               .model = trace_model(selection->trace),
                               .runs[SCOPES_TABLE].uniform = columns_uniform_among_plain_scopes(),
                               .labels = labels,
                               .unbound_points = unbound,
                               .has_stack = has_stack,
                               .has_function = has_function,
                               .last_flow_id = FLOW_IDS };
    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        if (sink->tables >> table & 1)
            maker.runs[table].data = maker.runs[table].next = g_new(union datum, RUN_DATA);
    uint32_t summaries = BIT(SUMMARY) | BIT(DISTRIBUTION);
    bool is_read = (!(sink->tables & summaries) || read_summary(&maker, selection, error)) &&
                   (!(sink->tables & ~summaries) || read_events(&maker, selection, error));
    for (enum table_id table = 0; table < TABLE_COUNT; table++) {
        if (is_read)
            flush(&maker, table);
        g_free(maker.runs[table].data);
    }
    return is_read;
}
