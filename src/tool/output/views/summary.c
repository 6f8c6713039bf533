/* The summary view: a row for each name, or for each group of its instances. */
#include "tool/analyze/summary.h"
#include "tool/output/views/grouped.h"
#include "tool/read/keys.h"

struct group_row {
    struct group group;
    uint32_t number; /* from 1, once it has had a nested instance */
    struct summary_row figures;
    double self_percent;
};

struct grouping {
    struct groups groups;
    GHashTable *nestings; /* of struct nesting */
    uint32_t numbered_rows;
};

/* A scope's group is known only at its end, and its total must then leave out the recursive calls of the same group.
 * This lists, for one row and thread, the time of the recursive calls that have ended inside scopes still open. */
struct nesting {
    uint64_t key;
    GArray *parts; /* of struct recursive_time, by start. Calls with the same parent share one */
};

struct recursive_time {
    int64_t start_ns;
    int64_t total_ns;
};

static void write_figures(struct table *table, const void *item)
{
    const struct summary_row *row = &((const struct group_row *)item)->figures;
    const struct distribution *durations = &row->durations;
    table_integer(table, (int64_t)durations->count);
    table_integer(table, (int64_t)row->open);
    table_integer(table, (int64_t)row->clipped);
    table_nanoseconds(table, row->total_ns);
    table_nanoseconds(table, row->self_ns);
    table_percent(table, ((const struct group_row *)item)->self_percent);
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
    struct recursive_time own = { instance->start_ns, instance->end_ns - instance->start_ns };
    int64_t added_ns = own.total_ns;
    if (!instance_nests(instance) || (!row->number && !(instance->flags & INSTANCE_RECURSIVE)))
        return added_ns;
    row->number = row->number ? row->number : ++grouping->numbered_rows;
    struct nesting *nesting =
        keyed_table_ensure(grouping->nestings, key_of_pair(row->number, instance->thread), sizeof *nesting);
    GArray *parts = nesting->parts = nesting->parts ? nesting->parts : g_array_new(false, false, sizeof own);
    guint kept = parts->len;
    for (; kept && g_array_index(parts, struct recursive_time, kept - 1).start_ns >= own.start_ns; kept--)
        added_ns -= MIN(g_array_index(parts, struct recursive_time, kept - 1).total_ns, added_ns);
    g_array_set_size(parts, kept);
    struct recursive_time *last = kept ? &g_array_index(parts, struct recursive_time, kept - 1) : NULL;
    if (last && (!instance->parent || last->start_ns >= instance->parent->start_ns))
        last->total_ns = add_durations(last->total_ns, own.total_ns);
    else
        g_array_append_val(parts, own);
    return added_ns;
}

static void count_in_group(void *context, struct instance *instance)
{
    struct grouping *grouping = context;
    struct group_row *row = groups_row(&grouping->groups, instance->label, instance->attributes);
    struct instance counted = *instance;
    counted.total_ns = total_in_group(grouping, row, instance);
    summary_row_add(&row->figures, &counted);
}

static void write_rows(struct report *report, const struct groups *groups)
{
    static const struct column figures[] = {
        { "count", "Count", 0 },       { "open", "Open", 1 },  { "clipped", "Clipped", 1 },  { "total_ns", "Total", 0 },
        { "self_ns", "Self", 0 },      { NULL, "Self %", 4 },  { "sum_ns", NULL, 0 },        { "mean_ns", "Mean", 2 },
        { "stddev_ns", "Std dev", 9 }, { "min_ns", "Min", 7 }, { "median_ns", "Median", 5 }, { "p90_ns", "P90", 8 },
        { "p99_ns", "P99", 6 },        { "max_ns", "Max", 3 },
    };
    struct group_row *const *rows = (struct group_row *const *)groups->rows->pdata;
    double all_self_ns = 0;
    for (guint i = 0; i < groups->rows->len; i++)
        all_self_ns += (double)rows[i]->figures.self_ns;
    for (guint i = 0; all_self_ns && i < groups->rows->len; i++)
        rows[i]->self_percent = 100 * (double)rows[i]->figures.self_ns / all_self_ns;
    report_write_groups(
        report, groups,
        &(struct grouped_table){ "scopes", "Name", figures, G_N_ELEMENTS(figures), .write_figures = write_figures });
}

static void clear_row(void *row)
{
    distribution_clear(&((struct group_row *)row)->figures.durations);
}

static bool write_groups(struct report *report, GError **error)
{
    g_autoptr(GHashTable) nestings = keyed_table_new(free_nesting);
    struct grouping grouping = { .nestings = nestings };
    groups_init(&grouping.groups, report->model, report->options->group_by, sizeof(struct group_row), clear_row);
    bool is_walked = walk(report->selection, &(struct visitor){ .context = &grouping, .end = count_in_group }, error);
    if (is_walked)
        write_rows(report, &grouping.groups);
    groups_clear(&grouping.groups);
    return is_walked;
}

/* With no --group-by, summary_of() is much the faster way to count. The rows then borrow its figures. */
static bool write_summary(struct report *report, GError **error)
{
    if (report->options->group_by)
        return write_groups(report, error);
    struct summary *summary = summary_of(report->selection, error);
    if (!summary)
        return false;
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t name = 0; name < report->model->names->len; name++) {
        const struct summary_row *row = summary_row(summary, name);
        if (row)
            g_ptr_array_add(
                rows, g_memdup2(&(struct group_row){ .group.name = name, .figures = *row }, sizeof(struct group_row)));
    }
    write_rows(report, &(struct groups){ .rows = rows });
    summary_free(summary);
    return true;
}

const struct view summary_view = {
    "summary",
    OPTION_TOP | OPTION_BY | OPTION_GROUP_BY | OPTION_HISTOGRAM,
    "total|self|count|open|sum|mean|stddev|min|median|p90|p99|max|name",
    write_summary,
};
