/* Fills the tables from a walk. Events of all tables take their ids from one count, so that a field's owner is unique.
 */
#include "tool/output/export/database.h"

#include "tool/analyze/selected_gaps.h"
#include "tool/analyze/usage_sum.h"
#include "tool/output/export/export.h"
#include "tool/output/labels.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum table_id {
    SCOPES,
    MARKS,
    COUNTERS,
    SPANS,
    LOCKS,
    FLOWS,
    FLOW_POINTS,
    RESOURCES,
    FIELDS,
    THREADS,
    PROCESSES,
    PROBLEMS,
    GAPS,
    SAMPLES,
    STACKS,
    FUNCTIONS,
    TABLES
};

/* Every table of events starts with these columns and a time. */
enum { COMMON_COLUMNS = 9 };
#define EVENT_COLUMNS                                                                                                \
    "id INTEGER PRIMARY KEY, domain TEXT, name TEXT, thread_id INTEGER, category TEXT, color TEXT, file TEXT, line " \
    "INTEGER, "

static const char *const tables[TABLES][2] = {
    { "scopes", EVENT_COLUMNS
      "start_ns INTEGER, end_ns INTEGER, duration_ns INTEGER, self_ns INTEGER, parent_id INTEGER, "
      "depth INTEGER, kind TEXT, open INTEGER, clipped INTEGER, end_thread_id INTEGER, span_id INTEGER, track TEXT, "
      "cpu_ns INTEGER, blocked_ns INTEGER, preempted_ns INTEGER, recorder_ns INTEGER, page_faults INTEGER, "
      "self_cpu_ns INTEGER" },
    { "marks", EVENT_COLUMNS "time_ns INTEGER, scope_id INTEGER" },
    { "counters", EVENT_COLUMNS "time_ns INTEGER, scope_id INTEGER, value REAL, delta REAL" },
    { "spans", EVENT_COLUMNS "start_ns INTEGER, end_ns INTEGER, duration_ns INTEGER, busy_ns INTEGER, turns INTEGER, "
                             "span_id INTEGER, parent_span_id INTEGER, open INTEGER, clipped INTEGER" },
    { "locks", EVENT_COLUMNS "start_ns INTEGER, end_ns INTEGER, duration_ns INTEGER, kind TEXT, lock_id INTEGER, "
                             "open INTEGER, clipped INTEGER" },
    { "flows", EVENT_COLUMNS "start_ns INTEGER, end_ns INTEGER, duration_ns INTEGER, flow_id INTEGER, "
                             "end_thread_id INTEGER, open INTEGER, clipped INTEGER" },
    { "flow_points", EVENT_COLUMNS "time_ns INTEGER, scope_id INTEGER, flow_id INTEGER, kind TEXT" },
    { "resources", EVENT_COLUMNS "time_ns INTEGER, type TEXT, nvtx_type INTEGER, handle INTEGER, released INTEGER" },
    { "fields", "owner_id INTEGER, key TEXT, value, type TEXT" },
    { "threads", "id INTEGER PRIMARY KEY, process_id INTEGER, tid INTEGER, name TEXT" },
    { "processes",
      "id INTEGER PRIMARY KEY, pid INTEGER, rank INTEGER, name TEXT, command TEXT, host TEXT, clock TEXT" },
    { "problems", "key TEXT, count INTEGER" },
    { "gaps", "kind TEXT, process_id INTEGER, thread_id INTEGER, start_ns INTEGER, end_ns INTEGER" },
    { "samples", "id INTEGER PRIMARY KEY, name TEXT, thread_id INTEGER, time_ns INTEGER, scope_id INTEGER, "
                 "stack_id INTEGER, function_id INTEGER, weight INTEGER, cpu_ns INTEGER, cut INTEGER" },
    { "stacks", "id INTEGER PRIMARY KEY, caller_id INTEGER, depth INTEGER, function_id INTEGER, file TEXT, "
                "line INTEGER, inlined INTEGER" },
    { "functions", "id INTEGER PRIMARY KEY, name TEXT, module TEXT, file TEXT, line INTEGER" },
};

struct table_loader {
    sqlite3 *database;
    const struct model *model;
    sqlite3_stmt *inserts[TABLES];
    sqlite3_stmt *set_scope; /* of a flow's point */
    GArray *unbound_points;  /* by thread: a GSList of the ids of points that belong to its next scope */
    GArray *has_stack;       /* of bool, by call stack: whether its row is in */
    GArray *has_function;    /* likewise */
    int64_t last_id;
    bool has_failed;
    GError *error;
};

static bool fail(sqlite3 *database, GError **error)
{
    g_set_error(error, TRACE_ERROR, 0,
                "cannot build the database: %s.\nFree some space in TMPDIR, or choose less with the filters.",
                sqlite3_errmsg(database));
    return false;
}

sqlite3 *database_create(const char *path, GError **error)
{
    g_autoptr(GString) schema = g_string_new("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;");
    for (size_t i = 0; i < TABLES; i++)
        g_string_append_printf(schema, "CREATE TABLE %s (%s);", tables[i][0], tables[i][1]);
    g_autoptr(sqlite3) database = NULL;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(path, &database, flags, NULL) || sqlite3_exec(database, schema->str, NULL, NULL, NULL)) {
        fail(database, error);
        return NULL;
    }
    return g_steal_pointer(&database);
}

static struct lapse_value integer_if(bool is_known, int64_t number)
{
    return (struct lapse_value){ is_known ? LAPSE_TYPE_I64 : LAPSE_TYPE_NONE, .as.i64 = number };
}

static struct lapse_value integer(int64_t number)
{
    return integer_if(true, number);
}

static struct lapse_value real_if(bool is_known, double number)
{
    return (struct lapse_value){ is_known ? LAPSE_TYPE_F64 : LAPSE_TYPE_NONE, .as.f64 = number };
}

static struct lapse_value text(const char *string)
{
    return (struct lapse_value){ string ? LAPSE_TYPE_STRING : LAPSE_TYPE_NONE, .as.string = string };
}

/* Most of SQLite's clients refuse text that is not UTF-8. It has no unsigned integers, so a large one becomes text. */
static void bind_value(sqlite3_stmt *row, int column, struct lapse_value value)
{
    if (value.type == LAPSE_TYPE_STRING && g_utf8_validate(value.as.string, -1, NULL))
        sqlite3_bind_text(row, column, value.as.string, -1, SQLITE_TRANSIENT);
    else if (value.type == LAPSE_TYPE_STRING)
        sqlite3_bind_text(row, column, g_utf8_make_valid(value.as.string, -1), -1, g_free);
    else if (value.type == LAPSE_TYPE_U64 && value.as.i64 < 0)
        sqlite3_bind_text(row, column, g_strdup_printf("%" G_GUINT64_FORMAT, value.as.u64), -1, g_free);
    else if (value.type == LAPSE_TYPE_F64 || value.type == LAPSE_TYPE_F32)
        sqlite3_bind_double(row, column, value.as.f64);
    else if (value.type)
        sqlite3_bind_int64(row, column, value.as.i64);
    else
        sqlite3_bind_null(row, column);
}

/* Binds the statement's last `count` parameters, and runs it. */
static void run(struct table_loader *loader, sqlite3_stmt *row, const struct lapse_value *values, int count)
{
    int first = sqlite3_bind_parameter_count(row) - count + 1;
    LAPSE_ASSERT(first == 1 || first == COMMON_COLUMNS + 1);
    for (int i = 0; i < count; i++)
        bind_value(row, first + i, values[i]);
    if (sqlite3_step(row) != SQLITE_DONE && !loader->has_failed)
        loader->has_failed = !fail(loader->database, &loader->error);
    sqlite3_reset(row);
}
#define RUN(loader, row, ...)                                     \
    run(loader, row, (const struct lapse_value[]){ __VA_ARGS__ }, \
        G_N_ELEMENTS(((const struct lapse_value[]){ __VA_ARGS__ })))

/* Inserts the event's fields, and returns the statement for its own row, with the common columns bound. */
static sqlite3_stmt *event_row(struct table_loader *loader, enum table_id table, int64_t id, const struct point *at)
{
    static const char *const types[] = { NULL, "i64", "u64", "f64", "i32", "u32", "f32", "bool", "string" };
    const struct attributes *attributes = at->attributes ? at->attributes : &(struct attributes){ 0 };
    for (uint32_t i = 0; i < attributes->field_count; i++) {
        const struct lapse_field *field = &attributes->fields[i];
        RUN(loader, loader->inserts[FIELDS], integer(id), text(field->key), field->value,
            text(types[field->value.type]));
    }
    const struct label *label = model_label(loader->model, at->label);
    const struct name *name = model_name(loader->model, label->name);
    g_autoptr(GString) color = attributes->color ? g_string_new(NULL) : NULL;
    if (color)
        append_color(color, attributes->color);
    const struct lapse_value common[COMMON_COLUMNS] = { integer(id),
                                                        text(model_domain(loader->model, name->domain)),
                                                        text(name->text),
                                                        integer(at->thread),
                                                        text(attributes->category),
                                                        text(color ? color->str : NULL),
                                                        text(*label->file ? label->file : NULL),
                                                        integer_if(*label->file, label->line),
                                                        integer(at->time_ns) };
    for (int i = 0; i < COMMON_COLUMNS; i++)
        bind_value(loader->inserts[table], i + 1, common[i]);
    return loader->inserts[table];
}
#define INSERT_EVENT(context, table, at, ...) \
    RUN(context, event_row(context, table, ++((struct table_loader *)(context))->last_id, at), __VA_ARGS__)

/* Two values. What never ended stays out of sums and averages, as it does in reports. */
#define END_AND_DURATION(is_open, start_ns, end_ns) \
    integer_if(!(is_open), end_ns), integer_if(!(is_open), (end_ns) - (start_ns))

static struct lapse_value scope_id(const struct instance *scope)
{
    return integer_if(scope, scope ? (int64_t)scope->user[0] : 0);
}

/* `user` holds the ids of the instance and of its parent. */
static void number_instance(void *context, struct instance *instance)
{
    struct table_loader *loader = context;
    instance->user[0] = (uint64_t)++loader->last_id;
    instance->user[1] = instance->parent ? instance->parent->user[0] : 0;
    GSList **unbound = ARRAY_ITEM(loader->unbound_points, GSList *, instance->thread);
    for (; *unbound && instance_nests(instance); *unbound = g_slist_delete_link(*unbound, *unbound))
        RUN(loader, loader->set_scope, scope_id(instance), integer((int64_t)GPOINTER_TO_SIZE((*unbound)->data)));
}

static struct lapse_value usage_value(const struct usage_figures *figures, enum usage_part part)
{
    return integer_if(usage_figures_know(figures, part), figures->usage.of[part]);
}

static void add_instance(void *context, struct instance *instance)
{
    struct table_loader *loader = context;
    if (instance->flags & INSTANCE_LOST)
        return;
    bool is_open = instance->flags & INSTANCE_OPEN;
    bool nests = instance_nests(instance);
    uint32_t track = instance_track(instance);
    struct point at = instance_start(instance);
    struct usage_figures usage = is_open ? (struct usage_figures){ 0 } : usage_of_instance(instance);
    RUN(loader, event_row(loader, SCOPES, (int64_t)instance->user[0], &at),
        END_AND_DURATION(is_open, instance->start_ns, instance->end_ns), integer_if(!is_open, instance->self_ns),
        integer_if(nests && instance->user[1], (int64_t)instance->user[1]), integer_if(nests, instance->depth),
        text(instance_kind_name(instance->kind)), integer(is_open), integer((instance->flags & INSTANCE_CLIPPED) != 0),
        integer_if(!is_open, instance->end_thread), integer_if(instance->kind == INSTANCE_TURN, (int64_t)instance->id),
        text(track != NO_ID ? name_of_label(loader->model, track)->text : NULL), usage_value(&usage, USAGE_CPU),
        usage_value(&usage, USAGE_BLOCKED), usage_value(&usage, USAGE_PREEMPTED), usage_value(&usage, USAGE_RECORDER),
        usage_value(&usage, USAGE_PAGE_FAULTS), integer_if(usage.has_cpu, usage.self_cpu_ns));
}

static void add_mark(void *loader, const struct point *mark)
{
    INSERT_EVENT(loader, MARKS, mark, scope_id(mark->scope));
}

static void add_counter(void *loader, const struct counter_sample *sample)
{
    if (!sample->is_restated)
        INSERT_EVENT(loader, COUNTERS, &sample->at, scope_id(sample->at.scope), real_if(true, sample->total),
                     real_if(sample->is_delta, sample->amount));
}

static void add_span(void *loader, const struct span_life *span)
{
    INSERT_EVENT(loader, SPANS, &span->created, END_AND_DURATION(span->is_open, span->created.time_ns, span->closed_ns),
                 integer(span->busy_ns), integer((int64_t)span->turns), integer((int64_t)span->id),
                 integer_if(span->parent, (int64_t)span->parent), integer(span->is_open), integer(span->is_clipped));
}

static void add_lock(void *loader, const struct lock_time *lock)
{
    INSERT_EVENT(loader, LOCKS, &lock->start, END_AND_DURATION(lock->is_open, lock->start.time_ns, lock->end_ns),
                 text(lock_phase_name(lock->phase)), integer((int64_t)lock->id), integer(lock->is_open),
                 integer(lock->is_clipped));
}

static void add_flow(void *loader, const struct flow_life *flow)
{
    INSERT_EVENT(loader, FLOWS, &flow->start, END_AND_DURATION(flow->is_open, flow->start.time_ns, flow->end_ns),
                 integer((int64_t)flow->id), integer_if(!flow->is_open, flow->end_thread), integer(flow->is_open),
                 integer(flow->is_clipped));
}

static void add_flow_point(void *context, const struct flow_point *point)
{
    struct table_loader *loader = context;
    if (point->is_clipped)
        return;
    INSERT_EVENT(loader, FLOW_POINTS, &point->at, scope_id(point->is_in_next_scope ? NULL : point->at.scope),
                 integer((int64_t)point->id), text(flow_phase_name(point->phase) + strlen("flow ")));
    if (point->is_in_next_scope) {
        GSList **unbound = ARRAY_ITEM(loader->unbound_points, GSList *, point->at.thread);
        *unbound = g_slist_prepend(*unbound, GSIZE_TO_POINTER(loader->last_id));
    }
}

static void add_resource(void *loader, const struct resource_name *resource)
{
    INSERT_EVENT(loader, RESOURCES, &resource->at, text(resource_type_name(resource->nvtx_type)),
                 integer(resource->nvtx_type), integer((int64_t)resource->id), integer(resource->released));
}

static struct lapse_value text_unless_empty(const char *string)
{
    return text(*string ? string : NULL);
}

/* Adds the rows that a stack needs, and that are not in yet. */
static void add_stack(struct table_loader *loader, uint32_t id)
{
    const struct call_stacks *all = loader->model->call_stacks;
    for (; id != NO_STACK && mark_as_seen(loader->has_stack, id); id = stack_at(all, id)->callers) {
        const struct call_stack *stack = stack_at(all, id);
        const struct sampled_frame *frame = frame_at(all, stack->frame);
        const struct sampled_function *function = function_at(all, stack->function);
        RUN(loader, loader->inserts[STACKS], integer(id), integer_if(stack->callers != NO_STACK, stack->callers),
            integer(stack->depth - 1), integer(stack->function), text_unless_empty(frame->file),
            integer_if(frame->line, frame->line), integer(frame->is_inlined));
        if (mark_as_seen(loader->has_function, stack->function))
            RUN(loader, loader->inserts[FUNCTIONS], integer(stack->function), text(function->name),
                text_unless_empty(function->module), text_unless_empty(function->file),
                integer_if(function->line, function->line));
    }
}

static void add_sample(void *context, const struct stack_sample *sample)
{
    struct table_loader *loader = context;
    const struct call_stack *stack = stack_at(loader->model->call_stacks, sample->stack);
    add_stack(loader, sample->stack);
    RUN(loader, loader->inserts[SAMPLES], integer(++loader->last_id),
        text(function_at(loader->model->call_stacks, stack->function)->name), integer(sample->thread),
        integer(sample->time_ns), scope_id(sample->scope), integer(sample->stack), integer(stack->function),
        integer(sample->weight), integer(sample->cpu_ns), integer(stack->is_cut));
}

static void add_gap(void *context, const struct selected_gap *gap)
{
    struct table_loader *loader = context;
    RUN(loader, loader->inserts[GAPS], text(gap->is_loss ? "loss" : "pause"), integer(gap->process),
        integer_if(gap->thread != NO_ID, gap->thread), integer_if(gap->start_ns != INT64_MIN, gap->start_ns),
        integer_if(gap->end_ns != INT64_MAX, gap->end_ns));
}

static void add_model(struct table_loader *loader)
{
    const struct model *model = loader->model;
    for (uint32_t id = 0; id < model->threads->len; id++) {
        const struct thread *thread = model_thread(model, id);
        RUN(loader, loader->inserts[THREADS], integer(id), integer(thread->process), integer(thread->tid),
            text(thread_title(thread)));
    }
    for (uint32_t id = 0; id < model->processes->len; id++) {
        const struct process *process = model_process(model, id);
        RUN(loader, loader->inserts[PROCESSES], integer(id), integer(process->pid),
            integer_if(process->rank >= 0, process->rank), text(process->name), text(process->command),
            text(process->host), text(process->clock));
    }
    for (int problem = 0; problem < PROBLEM_KINDS; problem++)
        RUN(loader, loader->inserts[PROBLEMS], text(problem_key(problem)), integer((int64_t)model->problems[problem]));
}

static bool prepare_inserts(struct table_loader *loader)
{
    for (size_t i = 0; i < TABLES; i++) {
        g_autoptr(GString) insert = g_string_new(NULL);
        g_string_printf(insert, "INSERT INTO %s VALUES (?", tables[i][0]);
        for (const char *at = tables[i][1]; *at; at++)
            g_string_append(insert, *at == ',' ? ", ?" : "");
        if (sqlite3_prepare_v2(loader->database, g_string_append_c(insert, ')')->str, -1, &loader->inserts[i], NULL))
            return false;
    }
    const char *update = "UPDATE flow_points SET scope_id = ? WHERE id = ?";
    return !sqlite3_prepare_v2(loader->database, update, -1, &loader->set_scope, NULL) &&
           !sqlite3_exec(loader->database, "BEGIN", NULL, NULL, NULL);
}

static void clear_list(void *list)
{
    g_slist_free(*(GSList **)list);
}

bool database_fill(sqlite3 *database, struct selection *selection, GError **error)
{
    g_autoptr(GArray) unbound = g_array_new(false, true, sizeof(GSList *));
    g_array_set_clear_func(unbound, clear_list);
    g_autoptr(GArray) has_stack = g_array_new(false, true, sizeof(bool));
    g_autoptr(GArray) has_function = g_array_new(false, true, sizeof(bool));
    struct table_loader loader = { .database = database,
                                   .model = trace_model(selection->trace),
                                   .unbound_points = unbound,
                                   .has_stack = has_stack,
                                   .has_function = has_function };
    struct visitor visitor = { .context = &loader,
                               .begin = number_instance,
                               .end = add_instance,
                               .mark = add_mark,
                               .counter = add_counter,
                               .span = add_span,
                               .lock = add_lock,
                               .flow = add_flow,
                               .flow_point = add_flow_point,
                               .resource = add_resource,
                               .sample = add_sample,
                               .stop = &loader.has_failed,
                               .reads_from_start = true };
    bool is_done = prepare_inserts(&loader) ? walk(selection, &visitor, error) : fail(database, error);
    if (is_done) {
        add_model(&loader);
        selection_visit_gaps(selection, add_gap, &loader);
    }
    if (is_done && loader.has_failed)
        g_propagate_error(error, g_steal_pointer(&loader.error));
    g_clear_error(&loader.error);
    for (size_t i = 0; i < TABLES; i++)
        sqlite3_finalize(loader.inserts[i]);
    sqlite3_finalize(loader.set_scope);
    const char *finish = "CREATE INDEX fields_by_owner ON fields (owner_id); COMMIT";
    return is_done && !loader.has_failed &&
           (!sqlite3_exec(database, finish, NULL, NULL, NULL) || fail(database, error));
}

/* SQLite wants a file of its own, and the output may be a pipe. */
bool export_sqlite(struct export *export, GError **error)
{
    g_autofree char *path = NULL;
    int descriptor = g_file_open_tmp("lapse-XXXXXX", &path, error);
    if (descriptor < 0)
        return false;
    sqlite3 *database = database_create(path, error);
    unlink(path);
    bool is_done = database && database_fill(database, export->selection, error);
    sqlite3_close(database);
    char bytes[1 << 16];
    ssize_t got = 0;
    while (is_done && (got = read(descriptor, bytes, sizeof bytes)) > 0)
        fwrite(bytes, 1, (size_t)got, export->out);
    if (got < 0)
        g_set_error(error, TRACE_ERROR, 0, "cannot read the database back: %s.", g_strerror(errno));
    close(descriptor);
    return is_done && got == 0;
}
