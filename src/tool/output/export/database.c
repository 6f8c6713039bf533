/* Fills the tables from a walk. Events of all tables take their ids from one count, so that a field's owner is unique.
 */
#include "tool/output/export/database.h"

#include "tool/output/export/export.h"
#include "tool/output/labels.h"
#include "tool/output/text.h"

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
    TABLES
};

#define EVENT_COLUMNS                                                                                                \
    "id INTEGER PRIMARY KEY, domain TEXT, name TEXT, thread_id INTEGER, category TEXT, color TEXT, file TEXT, line " \
    "INTEGER, "

static const char *const tables[TABLES][2] = {
    { "scopes", EVENT_COLUMNS
      "start_ns INTEGER, end_ns INTEGER, duration_ns INTEGER, self_ns INTEGER, parent_id INTEGER, "
      "depth INTEGER, kind TEXT, open INTEGER, clipped INTEGER, end_thread_id INTEGER, span_id INTEGER, track TEXT" },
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
};

struct loader {
    sqlite3 *database;
    const struct model *model;
    sqlite3_stmt *inserts[TABLES];
    sqlite3_stmt *row; /* the one being filled */
    int column;
    sqlite3_stmt *set_scope; /* of a flow's point */
    GArray *unbound_points;  /* by thread: a GSList of the ids of points that belong to its next scope */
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

static void begin_row(struct loader *loader, enum table_id table)
{
    loader->row = loader->inserts[table];
    loader->column = 0;
}

static void add_integer(struct loader *loader, int64_t number)
{
    sqlite3_bind_int64(loader->row, ++loader->column, number);
}

static void add_null(struct loader *loader)
{
    sqlite3_bind_null(loader->row, ++loader->column);
}

static void add_integer_if(struct loader *loader, bool is_known, int64_t number)
{
    if (is_known)
        add_integer(loader, number);
    else
        add_null(loader);
}

static void add_real(struct loader *loader, double number)
{
    sqlite3_bind_double(loader->row, ++loader->column, number);
}

/* Most of SQLite's clients refuse text that is not UTF-8. */
static void add_text(struct loader *loader, const char *text)
{
    if (text && !g_utf8_validate(text, -1, NULL))
        sqlite3_bind_text(loader->row, ++loader->column, g_utf8_make_valid(text, -1), -1, g_free);
    else
        sqlite3_bind_text(loader->row, ++loader->column, text, -1, SQLITE_TRANSIENT);
}

static void end_row(struct loader *loader)
{
    if (sqlite3_step(loader->row) != SQLITE_DONE && !loader->has_failed)
        loader->has_failed = !fail(loader->database, &loader->error);
    sqlite3_reset(loader->row);
}

/* SQLite has no unsigned integers, so one that doesn't fit keeps its digits, as text. */
static void add_value(struct loader *loader, const struct lapse_value *value)
{
    static const char *const types[] = { NULL, "i64", "u64", "f64", "i32", "u32", "f32", "bool", "string" };
    if (value->type == LAPSE_TYPE_STRING) {
        add_text(loader, value->as.string);
    } else if (value->type == LAPSE_TYPE_F64 || value->type == LAPSE_TYPE_F32) {
        add_real(loader, value->as.f64);
    } else if (value->type == LAPSE_TYPE_U64 && value->as.i64 < 0) {
        g_autofree char *digits = g_strdup_printf("%" G_GUINT64_FORMAT, value->as.u64);
        add_text(loader, digits);
    } else {
        add_integer(loader, value->as.i64);
    }
    add_text(loader, types[value->type]);
}

/* Adds the event's fields, and starts its own row, up to its time. */
static void begin_event(struct loader *loader, enum table_id table, int64_t id, const struct point *at)
{
    const struct attributes *attributes = at->attributes;
    for (uint32_t i = 0; attributes && i < attributes->field_count; i++) {
        begin_row(loader, FIELDS);
        add_integer(loader, id);
        add_text(loader, attributes->fields[i].key);
        add_value(loader, &attributes->fields[i].value);
        end_row(loader);
    }
    const struct label *label = model_label(loader->model, at->label);
    const struct name *name = model_name(loader->model, label->name);
    g_autoptr(GString) color = attributes && attributes->color ? g_string_new(NULL) : NULL;
    if (color)
        append_color(color, attributes->color);
    begin_row(loader, table);
    add_integer(loader, id);
    add_text(loader, model_domain(loader->model, name->domain));
    add_text(loader, name->text);
    add_integer(loader, at->thread);
    add_text(loader, attributes ? attributes->category : NULL);
    add_text(loader, color ? color->str : NULL);
    add_text(loader, *label->file ? label->file : NULL);
    add_integer_if(loader, *label->file, label->line);
    add_integer(loader, at->time_ns);
}

/* What never ended stays out of sums and averages, as it does in reports. */
static void add_end(struct loader *loader, bool is_open, int64_t start_ns, int64_t end_ns)
{
    add_integer_if(loader, !is_open, end_ns);
    add_integer_if(loader, !is_open, end_ns - start_ns);
}

static void add_scope_id(struct loader *loader, const struct instance *scope)
{
    add_integer_if(loader, scope, scope ? (int64_t)scope->user[0] : 0);
}

static void number_instance(void *context, struct instance *instance)
{
    struct loader *loader = context;
    instance->user[0] = (uint64_t)++loader->last_id;
    instance->user[1] = instance->parent ? instance->parent->user[0] : 0;
    GSList **unbound = ARRAY_ITEM(loader->unbound_points, GSList *, instance->thread);
    for (; *unbound && instance_nests(instance); *unbound = g_slist_delete_link(*unbound, *unbound)) {
        loader->row = loader->set_scope;
        loader->column = 0;
        add_integer(loader, loader->last_id);
        add_integer(loader, (int64_t)GPOINTER_TO_SIZE((*unbound)->data));
        end_row(loader);
    }
}

static void add_instance(void *context, struct instance *instance)
{
    struct loader *loader = context;
    if (instance->flags & INSTANCE_LOST)
        return;
    bool is_open = instance->flags & INSTANCE_OPEN;
    bool nests = instance_nests(instance);
    uint32_t track = instance_track(instance);
    struct point at = instance_start(instance);
    begin_event(loader, SCOPES, (int64_t)instance->user[0], &at);
    add_end(loader, is_open, instance->start_ns, instance->end_ns);
    add_integer_if(loader, !is_open, instance->self_ns);
    add_integer_if(loader, nests && instance->user[1], (int64_t)instance->user[1]);
    add_integer_if(loader, nests, instance->depth);
    add_text(loader, instance_kind_name(instance->kind));
    add_integer(loader, is_open);
    add_integer(loader, (instance->flags & INSTANCE_CLIPPED) != 0);
    add_integer_if(loader, !is_open, instance->end_thread);
    add_integer_if(loader, instance->kind == INSTANCE_TURN, (int64_t)instance->id);
    add_text(loader, track != NO_ID ? name_of_label(loader->model, track)->text : NULL);
    end_row(loader);
}

static void add_mark(void *context, const struct point *mark)
{
    struct loader *loader = context;
    begin_event(loader, MARKS, ++loader->last_id, mark);
    add_scope_id(loader, mark->scope);
    end_row(loader);
}

static void add_counter(void *context, const struct counter_sample *sample)
{
    struct loader *loader = context;
    if (sample->is_restated)
        return;
    begin_event(loader, COUNTERS, ++loader->last_id, &sample->at);
    add_scope_id(loader, sample->at.scope);
    add_real(loader, sample->total);
    if (sample->is_delta)
        add_real(loader, sample->amount);
    else
        add_null(loader);
    end_row(loader);
}

static void add_span(void *context, const struct span_life *span)
{
    struct loader *loader = context;
    begin_event(loader, SPANS, ++loader->last_id, &span->created);
    add_end(loader, span->is_open, span->created.time_ns, span->closed_ns);
    add_integer(loader, span->busy_ns);
    add_integer(loader, (int64_t)span->turns);
    add_integer(loader, (int64_t)span->id);
    add_integer_if(loader, span->parent, (int64_t)span->parent);
    add_integer(loader, span->is_open);
    add_integer(loader, span->is_clipped);
    end_row(loader);
}

static void add_lock(void *context, const struct lock_time *lock)
{
    struct loader *loader = context;
    begin_event(loader, LOCKS, ++loader->last_id, &lock->start);
    add_end(loader, lock->is_open, lock->start.time_ns, lock->end_ns);
    add_text(loader, lock_phase_name(lock->phase));
    add_integer(loader, (int64_t)lock->id);
    add_integer(loader, lock->is_open);
    add_integer(loader, lock->is_clipped);
    end_row(loader);
}

static void add_flow(void *context, const struct flow_life *flow)
{
    struct loader *loader = context;
    begin_event(loader, FLOWS, ++loader->last_id, &flow->start);
    add_end(loader, flow->is_open, flow->start.time_ns, flow->end_ns);
    add_integer(loader, (int64_t)flow->id);
    add_integer_if(loader, !flow->is_open, flow->end_thread);
    add_integer(loader, flow->is_open);
    add_integer(loader, flow->is_clipped);
    end_row(loader);
}

static void add_flow_point(void *context, const struct flow_point *point)
{
    struct loader *loader = context;
    if (point->is_clipped)
        return;
    begin_event(loader, FLOW_POINTS, ++loader->last_id, &point->at);
    add_scope_id(loader, point->is_in_next_scope ? NULL : point->at.scope);
    add_integer(loader, (int64_t)point->id);
    add_text(loader, flow_phase_name(point->phase) + strlen("flow "));
    end_row(loader);
    if (point->is_in_next_scope) {
        GSList **unbound = ARRAY_ITEM(loader->unbound_points, GSList *, point->at.thread);
        *unbound = g_slist_prepend(*unbound, GSIZE_TO_POINTER(loader->last_id));
    }
}

static void add_resource(void *context, const struct resource_name *resource)
{
    struct loader *loader = context;
    begin_event(loader, RESOURCES, ++loader->last_id, &resource->at);
    add_text(loader, resource_type_name(resource->nvtx_type));
    add_integer(loader, resource->nvtx_type);
    add_integer(loader, (int64_t)resource->id);
    add_integer(loader, resource->released);
    end_row(loader);
}

static void add_model(struct loader *loader)
{
    const struct model *model = loader->model;
    for (uint32_t id = 0; id < model->threads->len; id++) {
        const struct thread *thread = model_thread(model, id);
        begin_row(loader, THREADS);
        add_integer(loader, id);
        add_integer(loader, thread->process);
        add_integer(loader, thread->tid);
        add_text(loader, thread_title(thread));
        end_row(loader);
    }
    for (uint32_t id = 0; id < model->processes->len; id++) {
        const struct process *process = model_process(model, id);
        begin_row(loader, PROCESSES);
        add_integer(loader, id);
        add_integer(loader, process->pid);
        add_integer_if(loader, process->rank >= 0, process->rank);
        const char *const texts[] = { process->name, process->command, process->host, process->clock };
        for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
            add_text(loader, texts[i]);
        end_row(loader);
    }
    for (int problem = 0; problem < PROBLEM_KINDS; problem++) {
        begin_row(loader, PROBLEMS);
        add_text(loader, problem_key(problem));
        add_integer(loader, (int64_t)model->problems[problem]);
        end_row(loader);
    }
}

static bool prepare_inserts(struct loader *loader)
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
    struct loader loader = { .database = database, .model = trace_model(selection->trace), .unbound_points = unbound };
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
                               .stop = &loader.has_failed };
    bool is_done = prepare_inserts(&loader) ? walk(selection, &visitor, error) : fail(database, error);
    if (is_done)
        add_model(&loader);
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
