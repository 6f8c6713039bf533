/* The spans view: how long spans lived, and for how much of that some thread was in them. */
#include "tool/analyze/distribution.h"
#include "tool/output/labels.h"
#include "tool/output/views/group_column.h"

struct span_row {
    struct group group;
    int64_t open;
    int64_t clipped;
    int64_t turns;
    int64_t busy_ns;
    int64_t idle_ns;
    struct distribution lifetimes;
};

struct spans {
    struct groups groups;
    const struct model *model;
};

static void count_span(void *context, const struct span_life *span)
{
    struct spans *spans = context;
    struct span_row *row = groups_row(&spans->groups, spans->model, span->created.label, span->created.attributes);
    row->open += span->is_open;
    if (span->is_open)
        return;
    int64_t lifetime_ns = span->closed_ns - span->created.time_ns;
    row->clipped += span->is_clipped;
    row->turns += (int64_t)span->turns;
    row->busy_ns = add_durations(row->busy_ns, MIN(span->busy_ns, lifetime_ns));
    row->idle_ns = add_durations(row->idle_ns, MIN(span->idle_ns, lifetime_ns));
    distribution_add(&row->lifetimes, lifetime_ns);
}

static void write_rows(struct report *report, const struct groups *groups)
{
    const struct column columns[] = {
        NAME_COLUMNS("Span"),
        group_column(report),
        { "count", "Count", 0 },
        { "open", "Open", 1 },
        { "clipped", "Clipped", 1 },
        { "turns", "Turns", 0 },
        { "lifetime_ns", "Lifetime", 0 },
        { "busy_ns", "Busy", 0 },
        { "idle_ns", "Idle", 0 },
        { "mean_ns", "Mean life", 2 },
        { "median_ns", "Median", 5 },
        { "p99_ns", "P99", 4 },
        { "max_ns", "Max", 3 },
    };
    struct table *table = report_ranked_table(report, "spans", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < groups->rows->len; i++) {
        const struct span_row *row = groups->rows->pdata[i];
        const struct distribution *lifetimes = &row->lifetimes;
        table_name(table, report->model, row->group.name);
        table_group(table, report->model, groups, &row->group);
        table_integer(table, (int64_t)lifetimes->count);
        table_integer(table, row->open);
        table_integer(table, row->clipped);
        table_integer(table, row->turns);
        table_nanoseconds(table, lifetimes->sum_ns);
        table_nanoseconds(table, row->busy_ns);
        table_nanoseconds(table, row->idle_ns);
        table_duration(table, distribution_mean_ns(lifetimes));
        table_nanoseconds(table, distribution_percentile_ns(lifetimes, 0.5));
        table_nanoseconds(table, distribution_percentile_ns(lifetimes, 0.99));
        table_nanoseconds(table, lifetimes->max_ns);
    }
    table_end(table);
    report_empty_grouping(report, groups);
}

static bool write_spans(struct report *report, GError **error)
{
    struct spans spans = { .model = report->model };
    groups_init(&spans.groups, report->options->group_by, sizeof(struct span_row));
    /* A checkpoint doesn't say how many turns a span has had. */
    struct visitor visitor = { .context = &spans, .span = count_span, .reads_from_start = true };
    bool is_walked = walk(report->selection, &visitor, error);
    if (is_walked)
        write_rows(report, &spans.groups);
    for (guint i = 0; i < spans.groups.rows->len; i++)
        distribution_clear(&((struct span_row *)spans.groups.rows->pdata[i])->lifetimes);
    groups_clear(&spans.groups);
    return is_walked;
}

const struct view spans_view = { "spans", OPTION_TOP | OPTION_GROUP_BY, "lifetime|busy|idle|count|turns|mean|max|name",
                                 write_spans };
