/* A row for each scope, range, mark, counter sample, span, lock time and resource name, in the order of their ends. */
#include "tool/output/export/export.h"
#include "tool/output/labels.h"

static const struct column columns[] = {
    { "kind", NULL, 0 },  NAME_COLUMNS(NULL),   THREAD_COLUMNS(0),          { "start_ns", NULL, 0 },
    SITE_COLUMNS(0),      ATTRIBUTE_COLUMNS(0), { "duration_ns", NULL, 0 }, { "self_ns", NULL, 0 },
    { "depth", NULL, 0 }, { "state", NULL, 0 }, { "value", NULL, 0 },
};

struct csv {
    struct table *table;
    const struct model *model;
};

static void start_row(const struct csv *csv, const char *kind, const struct point *at)
{
    table_text(csv->table, kind);
    table_name(csv->table, csv->model, at->name);
    table_thread(csv->table, csv->model, at->thread);
    table_moment(csv->table, at->time_ns);
    table_site(csv->table, csv->model, at->label);
    table_attributes(csv->table, at->attributes);
}

static void skip_cells(const struct csv *csv, int count)
{
    while (count--)
        table_null(csv->table);
}

static void end_row(const struct csv *csv, bool is_open, bool is_clipped)
{
    table_text(csv->table, is_open ? "open" : is_clipped ? "clipped" : "ended");
    table_null(csv->table);
}

static void write_instance(void *context, struct instance *instance)
{
    const struct csv *csv = context;
    if (instance->flags & INSTANCE_LOST)
        return;
    start_row(csv, instance_kind_name(instance->kind),
              &(struct point){ instance->start_ns, instance->label, instance->name, instance->thread, NULL,
                               instance->attributes });
    table_nanoseconds(csv->table, instance->end_ns - instance->start_ns);
    table_nanoseconds(csv->table, instance->self_ns);
    table_integer_or_null(csv->table, instance->depth, instance->kind <= INSTANCE_TURN);
    end_row(csv, instance->flags & INSTANCE_OPEN, instance->flags & INSTANCE_CLIPPED);
}

static void write_span(void *context, const struct span_life *span)
{
    const struct csv *csv = context;
    start_row(csv, "span", &span->created);
    table_nanoseconds(csv->table, span->closed_ns - span->created.time_ns);
    skip_cells(csv, 2);
    end_row(csv, span->is_open, span->is_clipped);
}

static void write_lock(void *context, const struct lock_time *lock)
{
    const struct csv *csv = context;
    start_row(csv, lock_phase_name(lock->phase), &lock->start);
    table_nanoseconds(csv->table, lock->end_ns - lock->start.time_ns);
    skip_cells(csv, 2);
    end_row(csv, lock->is_open, lock->is_clipped);
}

static void write_mark(void *csv, const struct point *mark)
{
    start_row(csv, "mark", mark);
    skip_cells(csv, 5);
}

static void write_counter(void *context, const struct counter_sample *sample)
{
    const struct csv *csv = context;
    if (sample->is_restated)
        return;
    start_row(csv, "counter", &sample->at);
    skip_cells(csv, 4);
    table_real(csv->table, sample->total);
}

static void write_resource(void *context, const struct resource_name *resource)
{
    const struct csv *csv = context;
    g_autofree char *id = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", resource->id);
    start_row(csv, resource->released ? "resource released" : "resource", &resource->at);
    skip_cells(csv, 4);
    table_text(csv->table, id);
}

bool export_csv(struct export *export, GError **error)
{
    struct csv csv = { table_begin(export->out, &(struct table_style){ .format = TABLE_CSV }, columns,
                                   G_N_ELEMENTS(columns)),
                       trace_model(export->selection->trace) };
    struct visitor visitor = { .context = &csv,
                               .end = write_instance,
                               .mark = write_mark,
                               .counter = write_counter,
                               .span = write_span,
                               .lock = write_lock,
                               .resource = write_resource };
    bool is_done = walk(export->selection, &visitor, error);
    table_end(csv.table);
    return is_done;
}
