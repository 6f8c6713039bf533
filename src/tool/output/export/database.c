/* Fills the tables from a walk. Scopes, marks, counter samples and spans take their ids from one count, so that a
 * field's owner is never in doubt. */
#include "tool/output/export/database.h"

#include "tool/output/export/export.h"
#include "tool/output/labels.h"
#include "tool/output/text.h"

#include <errno.h>
#include <unistd.h>

enum table_id { SCOPES, MARKS, COUNTERS, SPANS, LOCKS, RESOURCES, FIELDS, THREADS, PROCESSES, PROBLEMS, TABLES };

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
    { "resources", EVENT_COLUMNS "time_ns INTEGER, type TEXT, nvtx_type INTEGER, handle INTEGER, released INTEGER" },
    { "fields", "owner_id INTEGER, key TEXT, value, type TEXT" },
    { "threads", "id INTEGER PRIMARY KEY, process_id INTEGER, tid INTEGER, name TEXT" },
    { "processes",
      "id INTEGER PRIMARY KEY, pid INTEGER, rank INTEGER, name TEXT, command TEXT, host TEXT, clock TEXT" },
    { "problems", "key TEXT, count INTEGER" },
};

struct filler {
    sqlite3 *database;
    const struct model *model;
    sqlite3_stmt *inserts[TABLES];
    sqlite3_stmt *row; /* the one being filled */
    int column;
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

static void begin_row(struct filler *filler, enum table_id table)
{
    filler->row = filler->inserts[table];
    filler->column = 0;
}

static void add_integer(struct filler *filler, int64_t number)
{
    sqlite3_bind_int64(filler->row, ++filler->column, number);
}

static void add_null(struct filler *filler)
{
    sqlite3_bind_null(filler->row, ++filler->column);
}

static void add_integer_if(struct filler *filler, bool is_known, int64_t number)
{
    if (is_known)
        add_integer(filler, number);
    else
        add_null(filler);
}

static void add_real(struct filler *filler, double number)
{
    sqlite3_bind_double(filler->row, ++filler->column, number);
}

/* Most of SQLite's clients refuse text that is not UTF-8. */
static void add_text(struct filler *filler, const char *text)
{
    if (text && !g_utf8_validate(text, -1, NULL))
        sqlite3_bind_text(filler->row, ++filler->column, g_utf8_make_valid(text, -1), -1, g_free);
    else
        sqlite3_bind_text(filler->row, ++filler->column, text, -1, SQLITE_TRANSIENT);
}

static void end_row(struct filler *filler)
{
    if (sqlite3_step(filler->row) != SQLITE_DONE && !filler->has_failed)
        filler->has_failed = !fail(filler->database, &filler->error);
    sqlite3_reset(filler->row);
}

/* SQLite has no unsigned integers, so one that doesn't fit keeps its digits, as text. */
static void add_value(struct filler *filler, const struct lapse_value *value)
{
    static const char *const types[] = { NULL, "i64", "u64", "f64", "i32", "u32", "f32", "bool", "string" };
    if (value->type == LAPSE_TYPE_STRING) {
        add_text(filler, value->as.string);
    } else if (value->type == LAPSE_TYPE_F64 || value->type == LAPSE_TYPE_F32) {
        add_real(filler, value->as.f64);
    } else if (value->type == LAPSE_TYPE_U64 && value->as.i64 < 0) {
        g_autofree char *digits = g_strdup_printf("%" G_GUINT64_FORMAT, value->as.u64);
        add_text(filler, digits);
    } else {
        add_integer(filler, value->as.i64);
    }
    add_text(filler, types[value->type]);
}

/* Adds the event's fields, and starts its own row, up to its time. */
static void begin_event(struct filler *filler, enum table_id table, int64_t id, const struct point *at)
{
    const struct attributes *attributes = at->attributes;
    for (uint32_t i = 0; attributes && i < attributes->field_count; i++) {
        begin_row(filler, FIELDS);
        add_integer(filler, id);
        add_text(filler, attributes->fields[i].key);
        add_value(filler, &attributes->fields[i].value);
        end_row(filler);
    }
    const struct label *label = model_label(filler->model, at->label);
    const struct name *name = model_name(filler->model, label->name);
    g_autoptr(GString) color = attributes && attributes->color ? g_string_new(NULL) : NULL;
    if (color)
        append_color(color, attributes->color);
    begin_row(filler, table);
    add_integer(filler, id);
    add_text(filler, model_domain(filler->model, name->domain));
    add_text(filler, name->text);
    add_integer(filler, at->thread);
    add_text(filler, attributes ? attributes->category : NULL);
    add_text(filler, color ? color->str : NULL);
    add_text(filler, *label->file ? label->file : NULL);
    add_integer_if(filler, *label->file, label->line);
    add_integer(filler, at->time_ns);
}

/* What never ended stays out of sums and averages, as it does in reports. */
static void add_end(struct filler *filler, bool is_open, int64_t start_ns, int64_t end_ns)
{
    add_integer_if(filler, !is_open, end_ns);
    add_integer_if(filler, !is_open, end_ns - start_ns);
}

static void add_scope_id(struct filler *filler, const struct instance *scope)
{
    add_integer_if(filler, scope, scope ? (int64_t)scope->user[0] : 0);
}

static void number_instance(void *context, struct instance *instance)
{
    instance->user[0] = (uint64_t)++((struct filler *)context)->last_id;
    instance->user[1] = instance->parent ? instance->parent->user[0] : 0;
}

static void add_instance(void *context, struct instance *instance)
{
    struct filler *filler = context;
    const struct model *model = filler->model;
    if (instance->flags & INSTANCE_LOST)
        return;
    bool is_open = instance->flags & INSTANCE_OPEN;
    bool nests = instance->kind <= INSTANCE_TURN;
    bool has_track = instance->kind == INSTANCE_INTERVAL && instance->id != NO_ID;
    struct point at = { instance->start_ns,  instance->label, instance->name, instance->thread, NULL,
                        instance->attributes };
    begin_event(filler, SCOPES, (int64_t)instance->user[0], &at);
    add_end(filler, is_open, instance->start_ns, instance->end_ns);
    add_integer_if(filler, !is_open, instance->self_ns);
    add_integer_if(filler, nests && instance->user[1], (int64_t)instance->user[1]);
    add_integer_if(filler, nests, instance->depth);
    add_text(filler, instance_kind_name(instance->kind));
    add_integer(filler, is_open);
    add_integer(filler, (instance->flags & INSTANCE_CLIPPED) != 0);
    add_integer_if(filler, !is_open, instance->end_thread);
    add_integer_if(filler, instance->kind == INSTANCE_TURN, (int64_t)instance->id);
    add_text(filler, has_track ? model_name(model, model_label(model, (uint32_t)instance->id)->name)->text : NULL);
    end_row(filler);
}

static void add_mark(void *context, const struct point *mark)
{
    struct filler *filler = context;
    begin_event(filler, MARKS, ++filler->last_id, mark);
    add_scope_id(filler, mark->scope);
    end_row(filler);
}

static void add_counter(void *context, const struct counter_sample *sample)
{
    struct filler *filler = context;
    if (sample->is_restated)
        return;
    begin_event(filler, COUNTERS, ++filler->last_id, &sample->at);
    add_scope_id(filler, sample->at.scope);
    add_real(filler, sample->total);
    if (sample->is_delta)
        add_real(filler, sample->amount);
    else
        add_null(filler);
    end_row(filler);
}

static void add_span(void *context, const struct span_life *span)
{
    struct filler *filler = context;
    begin_event(filler, SPANS, ++filler->last_id, &span->created);
    add_end(filler, span->is_open, span->created.time_ns, span->closed_ns);
    add_integer(filler, span->busy_ns);
    add_integer(filler, (int64_t)span->turns);
    add_integer(filler, (int64_t)span->id);
    add_integer_if(filler, span->parent, (int64_t)span->parent);
    add_integer(filler, span->is_open);
    add_integer(filler, span->is_clipped);
    end_row(filler);
}

static void add_lock(void *context, const struct lock_time *lock)
{
    struct filler *filler = context;
    begin_event(filler, LOCKS, ++filler->last_id, &lock->start);
    add_end(filler, lock->is_open, lock->start.time_ns, lock->end_ns);
    add_text(filler, lock_phase_name(lock->phase));
    add_integer(filler, (int64_t)lock->id);
    add_integer(filler, lock->is_open);
    add_integer(filler, lock->is_clipped);
    end_row(filler);
}

static void add_resource(void *context, const struct resource_name *resource)
{
    struct filler *filler = context;
    begin_event(filler, RESOURCES, ++filler->last_id, &resource->at);
    add_text(filler, resource_type_name(resource->nvtx_type));
    add_integer(filler, resource->nvtx_type);
    add_integer(filler, (int64_t)resource->id);
    add_integer(filler, resource->released);
    end_row(filler);
}

static void add_model(struct filler *filler)
{
    const struct model *model = filler->model;
    for (uint32_t id = 0; id < model->threads->len; id++) {
        const struct thread *thread = model_thread(model, id);
        begin_row(filler, THREADS);
        add_integer(filler, id);
        add_integer(filler, thread->process);
        add_integer(filler, thread->tid);
        add_text(filler, thread_title(thread));
        end_row(filler);
    }
    for (uint32_t id = 0; id < model->processes->len; id++) {
        const struct process *process = model_process(model, id);
        begin_row(filler, PROCESSES);
        add_integer(filler, id);
        add_integer(filler, process->pid);
        add_integer_if(filler, process->rank >= 0, process->rank);
        const char *const texts[] = { process->name, process->command, process->host, process->clock };
        for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
            add_text(filler, texts[i]);
        end_row(filler);
    }
    for (int problem = 0; problem < PROBLEM_KINDS; problem++) {
        begin_row(filler, PROBLEMS);
        add_text(filler, problem_key(problem));
        add_integer(filler, (int64_t)model->problems[problem]);
        end_row(filler);
    }
}

static bool prepare_inserts(struct filler *filler)
{
    for (size_t i = 0; i < TABLES; i++) {
        g_autoptr(GString) insert = g_string_new(NULL);
        g_string_printf(insert, "INSERT INTO %s VALUES (?", tables[i][0]);
        for (const char *at = tables[i][1]; *at; at++)
            g_string_append(insert, *at == ',' ? ", ?" : "");
        if (sqlite3_prepare_v2(filler->database, g_string_append_c(insert, ')')->str, -1, &filler->inserts[i], NULL))
            return false;
    }
    return sqlite3_exec(filler->database, "BEGIN", NULL, NULL, NULL) == SQLITE_OK;
}

bool database_fill(sqlite3 *database, struct selection *selection, GError **error)
{
    struct filler filler = { .database = database, .model = trace_model(selection->trace) };
    struct visitor visitor = { .context = &filler,
                               .begin = number_instance,
                               .end = add_instance,
                               .mark = add_mark,
                               .counter = add_counter,
                               .span = add_span,
                               .lock = add_lock,
                               .resource = add_resource,
                               .stop = &filler.has_failed };
    bool is_done = prepare_inserts(&filler) ? walk(selection, &visitor, error) : fail(database, error);
    if (is_done)
        add_model(&filler);
    if (is_done && filler.has_failed)
        g_propagate_error(error, g_steal_pointer(&filler.error));
    g_clear_error(&filler.error);
    for (size_t i = 0; i < TABLES; i++)
        sqlite3_finalize(filler.inserts[i]);
    const char *finish = "CREATE INDEX fields_by_owner ON fields (owner_id); COMMIT";
    return is_done && !filler.has_failed &&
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
