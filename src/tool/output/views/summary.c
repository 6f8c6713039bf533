/* The summary view: a row for each name, or for each group of its instances. */
#include "tool/analyze/summary.h"
#include "tool/analyze/keys.h"
#include "tool/output/labels.h"
#include "tool/output/views/group_column.h"

struct group_row {
    struct group group;
    uint32_t number; /* from 1, once it has had a nested instance */
    struct summary_row figures;
};

struct grouping {
    struct groups groups;
    const struct model *model;
    GHashTable *nestings; /* of struct nesting */
    uint32_t numbered_rows;
};

/* What a row has counted on one thread inside scopes of its name that are still open. Those may turn out to be of the
 * same group, which is known only at their end. */
struct nesting {
    uint64_t key;
    GArray *parts; /* of struct part, in order; one for each scope around them at most */
};

struct part {
    int64_t start_ns;
    int64_t total_ns;
};

static struct table *begin_table(struct report *report)
{
    const struct column columns[] = {
        NAME_COLUMNS("Name"),         group_column(report),       { "count", "Count", 0 },       { "open", "Open", 1 },
        { "clipped", "Clipped", 1 },  { "total_ns", "Total", 0 }, { "self_ns", "Self", 0 },      { NULL, "Self %", 4 },
        { "sum_ns", NULL, 0 },        { "mean_ns", "Mean", 2 },   { "stddev_ns", "Std dev", 9 }, { "min_ns", "Min", 7 },
        { "median_ns", "Median", 5 }, { "p90_ns", "P90", 8 },     { "p99_ns", "P99", 6 },        { "max_ns", "Max", 3 },
    };
    return report_ranked_table(report, "scopes", columns, G_N_ELEMENTS(columns));
}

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

static void free_nesting(void *nesting)
{
    g_array_unref(((struct nesting *)nesting)->parts);
    g_free(nesting);
}

/* What a scope adds to its group's total: its length, less what the group has counted inside it. */
static int64_t total_in_group(struct grouping *grouping, struct group_row *row, const struct instance *instance)
{
    if (instance->flags & (INSTANCE_OPEN | INSTANCE_LOST))
        return 0;
    struct part own = { instance->start_ns, instance->end_ns - instance->start_ns };
    int64_t added_ns = own.total_ns;
    if (instance->kind > INSTANCE_TURN || (!row->number && !(instance->flags & INSTANCE_RECURSIVE)))
        return added_ns;
    row->number = row->number ? row->number : ++grouping->numbered_rows;
    struct nesting *nesting =
        keyed_table_ensure(grouping->nestings, key_of_pair(row->number, instance->thread), sizeof *nesting);
    GArray *parts = nesting->parts = nesting->parts ? nesting->parts : g_array_new(false, false, sizeof own);
    guint kept = parts->len;
    for (; kept && g_array_index(parts, struct part, kept - 1).start_ns >= own.start_ns; kept--)
        added_ns -= MIN(g_array_index(parts, struct part, kept - 1).total_ns, added_ns);
    g_array_set_size(parts, kept);
    struct part *last = kept ? &g_array_index(parts, struct part, kept - 1) : NULL;
    if (last && (!instance->parent || last->start_ns >= instance->parent->start_ns))
        last->total_ns = add_durations(last->total_ns, own.total_ns);
    else
        g_array_append_val(parts, own);
    return added_ns;
}

static void count_in_group(void *context, struct instance *instance)
{
    struct grouping *grouping = context;
    struct group_row *row = groups_row(&grouping->groups, grouping->model, instance->label, instance->attributes);
    struct instance counted = *instance;
    counted.total_ns = total_in_group(grouping, row, instance);
    summary_row_add(&row->figures, &counted);
}

static void write_group_rows(struct report *report, const struct groups *groups)
{
    struct group_row *const *rows = (struct group_row *const *)groups->rows->pdata;
    double all_self_ns = 0;
    for (guint i = 0; i < groups->rows->len; i++)
        all_self_ns += (double)rows[i]->figures.self_ns;
    struct table *table = begin_table(report);
    for (guint i = 0; i < groups->rows->len; i++) {
        table_name(table, report->model, rows[i]->group.name);
        table_group(table, report->model, groups, &rows[i]->group);
        write_figures(table, &rows[i]->figures, all_self_ns);
    }
    table_end(table);
    report_empty_grouping(report, groups);
}

static bool write_groups(struct report *report, GError **error)
{
    g_autoptr(GHashTable) nestings = keyed_table_new(free_nesting);
    struct grouping grouping = { .model = report->model, .nestings = nestings };
    groups_init(&grouping.groups, report->options->group_by, sizeof(struct group_row));
    bool is_walked = walk(report->selection, &(struct visitor){ .context = &grouping, .end = count_in_group }, error);
    if (is_walked)
        write_group_rows(report, &grouping.groups);
    for (guint i = 0; i < grouping.groups.rows->len; i++)
        distribution_clear(&((struct group_row *)grouping.groups.rows->pdata[i])->figures.durations);
    groups_clear(&grouping.groups);
    return is_walked;
}

static bool write_summary(struct report *report, GError **error)
{
    if (report->options->group_by)
        return write_groups(report, error);
    struct summary *summary = summary_of(report->selection, error);
    if (!summary)
        return false;
    double all_self_ns = 0;
    for (uint32_t name = 0; name < report->model->names->len; name++)
        if (summary_row(summary, name))
            all_self_ns += (double)summary_row(summary, name)->self_ns;
    struct table *table = begin_table(report);
    for (uint32_t name = 0; name < report->model->names->len; name++) {
        if (summary_row(summary, name)) {
            table_name(table, report->model, name);
            table_null(table);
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
