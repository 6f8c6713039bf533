/* The summary view: a row for each name. */
#include "analyze/summary.h"
#include "output/labels.h"
#include "output/report.h"

static const struct column columns[] = {
    NAME_COLUMNS("Name"),       { "count", "Count", 0 },       { "open", "Open", 1 },  { "clipped", "Clipped", 1 },
    { "total_ns", "Total", 0 }, { "self_ns", "Self", 0 },      { NULL, "Self %", 4 },  { "sum_ns", NULL, 0 },
    { "mean_ns", "Mean", 2 },   { "stddev_ns", "Std dev", 9 }, { "min_ns", "Min", 7 }, { "median_ns", "Median", 5 },
    { "p90_ns", "P90", 8 },     { "p99_ns", "P99", 6 },        { "max_ns", "Max", 3 },
};

static void write_figures(struct table *table, const struct summary_row *row, double all_self_ns)
{
    const struct distribution *durations = &row->durations;
    table_integer(table, (int64_t)durations->count);
    table_integer(table, (int64_t)row->open);
    table_integer(table, (int64_t)row->clipped);
    table_nanoseconds(table, row->total_ns);
    table_nanoseconds(table, row->self_ns);
    table_percent(table, all_self_ns ? 100 * (double)row->self_ns / all_self_ns : 0);
    table_nanoseconds(table, durations->sum_ns);
    table_duration(table, distribution_mean_ns(durations));
    table_duration(table, distribution_stddev_ns(durations));
    table_nanoseconds(table, durations->min_ns);
    table_nanoseconds(table, distribution_percentile_ns(durations, 0.5));
    table_nanoseconds(table, distribution_percentile_ns(durations, 0.9));
    table_nanoseconds(table, distribution_percentile_ns(durations, 0.99));
    table_nanoseconds(table, durations->max_ns);
}

static bool write_summary(struct report *report, GError **error)
{
    struct summary *summary = summary_of(report->selection, error);
    if (!summary)
        return false;
    double all_self_ns = 0;
    for (uint32_t name = 0; name < report->model->names->len; name++)
        if (summary_row(summary, name))
            all_self_ns += (double)summary_row(summary, name)->self_ns;
    struct table *table = report_ranked_table(report, "scopes", columns, G_N_ELEMENTS(columns));
    for (uint32_t name = 0; name < report->model->names->len; name++) {
        if (summary_row(summary, name)) {
            table_name(table, report->model, name);
            write_figures(table, summary_row(summary, name), all_self_ns);
        }
    }
    table_end(table);
    summary_free(summary);
    return true;
}

const struct view summary_view = {
    "summary",
    OPTION_TOP | OPTION_BY | OPTION_GROUP_BY | OPTION_HISTOGRAM,
    "total|self|count|open|sum|mean|stddev|min|median|p90|p99|max|name",
    write_summary,
};
