/* The spans view: how long spans lived, and for how much of that some thread was in them. */
#include "tool/analyze/distribution.h"
#include "tool/output/views/grouped.h"

struct span_row {
    struct group group;
    int64_t open;
    int64_t clipped;
    int64_t turns;
    int64_t busy_ns;
    int64_t idle_ns;
    struct distribution lifetimes;
};

static void count_span(void *groups, const struct span_life *span)
{
    struct span_row *row = groups_row(groups, span->created.label, span->created.attributes);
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

static void clear_row(void *row)
{
    distribution_clear(&((struct span_row *)row)->lifetimes);
}

static void write_figures(struct table *table, const void *item)
{
    const struct span_row *row = item;
    table_integer(table, (int64_t)row->lifetimes.count);
    table_integer(table, row->open);
    table_integer(table, row->clipped);
    table_integer(table, row->turns);
    table_nanoseconds(table, row->lifetimes.sum_ns);
    table_nanoseconds(table, row->busy_ns);
    table_nanoseconds(table, row->idle_ns);
    table_mean_to_max(table, &row->lifetimes);
}

static bool write_spans(struct report *report, GError **error)
{
    static const struct column figures[] = {
        { "count", "Count", 0 },          { "open", "Open", 1 },
        { "clipped", "Clipped", 1 },      { "turns", "Turns", 0 },
        { "lifetime_ns", "Lifetime", 0 }, { "busy_ns", "Busy", 0 },
        { "idle_ns", "Idle", 0 },         { "mean_ns", "Mean life", 2 },
        { "median_ns", "Median", 5 },     { "p99_ns", "P99", 4 },
        { "max_ns", "Max", 3 },
    };
    static const struct grouped_table layout = {
        "spans", "Span", figures, G_N_ELEMENTS(figures), sizeof(struct span_row), clear_row, write_figures
    };
    /* A checkpoint doesn't say how many turns a span has had. */
    return report_walk_groups(report, (struct visitor){ .span = count_span, .reads_from_start = true }, &layout, error);
}

const struct view spans_view = { "spans", OPTION_TOP | OPTION_GROUP_BY, "lifetime|busy|idle|count|turns|mean|max|name",
                                 write_spans };
