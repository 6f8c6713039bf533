/* A row for each event, in the order in which the walk finishes them. */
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

/* `id` may be NULL. */
static void write_id(const struct csv *csv, const uint64_t *id)
{
    g_autofree char *text = id ? g_strdup_printf("0x%" G_GINT64_MODIFIER "x", *id) : NULL;
    table_text(csv->table, text);
}

static void end_row(const struct csv *csv, bool is_open, bool is_clipped, const uint64_t *id)
{
    table_text(csv->table, is_open ? "open" : is_clipped ? "clipped" : "ended");
    write_id(csv, id);
}

static void write_instance(void *context, struct instance *instance)
{
    const struct csv *csv = context;
    if (instance->flags & INSTANCE_LOST)
        return;
    struct point start = instance_start(instance);
    start_row(csv, instance_kind_name(instance->kind), &start);
    table_nanoseconds(csv->table, instance->end_ns - instance->start_ns);
    table_nanoseconds(csv->table, instance->self_ns);
    table_integer_or_null(csv->table, instance->depth, instance_nests(instance));
    end_row(csv, instance->flags & INSTANCE_OPEN, instance->flags & INSTANCE_CLIPPED, NULL);
}

static void write_other(void *context, const struct generic_event *event)
{
    const struct csv *csv = context;
    start_row(csv, event->kind, &event->at);
    if (event->is_instant) {
        skip_cells(csv, 5);
        return;
    }
    table_nanoseconds(csv->table, event->end_ns - event->at.time_ns);
    skip_cells(csv, 2);
    end_row(csv, event->is_open, event->is_clipped, NULL);
}

static void write_flow(void *context, const struct flow_life *flow)
{
    const struct csv *csv = context;
    start_row(csv, "flow", &flow->start);
    table_nanoseconds(csv->table, flow->end_ns - flow->start.time_ns);
    skip_cells(csv, 2);
    end_row(csv, flow->is_open, flow->is_clipped, &flow->id);
}

static void write_flow_point(void *csv, const struct flow_point *point)
{
    if (point->is_clipped)
        return;
    start_row(csv, flow_phase_name(point->phase), &point->at);
    skip_cells(csv, 4);
    write_id(csv, &point->id);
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

static void write_resource(void *csv, const struct resource_name *resource)
{
    start_row(csv, resource->released ? "resource released" : "resource", &resource->at);
    skip_cells(csv, 4);
    write_id(csv, &resource->id);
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
                               .flow = write_flow,
                               .flow_point = write_flow_point,
                               .other = write_other,
                               .resource = write_resource,
                               .reads_from_start = true };
    bool is_done = walk(export->selection, &visitor, error);
    table_end(csv.table);
    return is_done;
}
