/* The flows view: how long each kind of work took from its start to its end, wherever those were. */
#include "tool/analyze/distribution.h"
#include "tool/output/views/grouped.h"

struct flow_row {
    struct group group;
    int64_t open;
    int64_t clipped;
    struct distribution latencies;
};

static void count_flow(void *groups, const struct flow_life *flow)
{
    struct flow_row *row = groups_row(groups, flow->start.label, flow->start.attributes);
    row->open += flow->is_open;
    if (flow->is_open)
        return;
    row->clipped += flow->is_clipped;
    distribution_add(&row->latencies, flow->end_ns - flow->start.time_ns);
}

static void clear_row(void *row)
{
    distribution_clear(&((struct flow_row *)row)->latencies);
}

static void write_figures(struct table *table, const void *item)
{
    const struct flow_row *row = item;
    table_integer(table, (int64_t)row->latencies.count);
    table_integer(table, row->open);
    table_integer(table, row->clipped);
    table_mean_to_max(table, &row->latencies);
}

static bool write_flows(struct report *report, GError **error)
{
    static const struct column figures[] = {
        { "count", "Count", 0 },      { "open", "Open", 1 },  { "clipped", "Clipped", 1 }, { "mean_ns", "Mean", 0 },
        { "median_ns", "Median", 3 }, { "p99_ns", "P99", 2 }, { "max_ns", "Max", 0 },
    };
    static const struct grouped_table layout = {
        "flows", "Flow", figures, G_N_ELEMENTS(figures), sizeof(struct flow_row), clear_row, write_figures
    };
    return report_walk_groups(report, (struct visitor){ .flow = count_flow, .reads_from_start = true }, &layout, error);
}

const struct view flows_view = { "flows", OPTION_TOP | OPTION_GROUP_BY, "mean|median|p99|max|count|open|name",
                                 write_flows };
