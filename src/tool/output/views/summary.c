/* The summary view: a row for each name, or for each group of its instances. Spans' lives and lock waits follow the
 * calls, in tables of their own. */
#include "tool/analyze/summary.h"
#include "tool/output/usage.h"
#include "tool/output/views/grouped.h"
#include "tool/read/keys.h"

#include <math.h>
#include <string.h>

#define USAGE_SORT_KEYS "cpu|blocked|preempted|page_faults"

struct group_row {
    struct group group;
    uint32_t number; /* from 1, once it has had a nested instance */
    struct summary_row figures;
    struct usage_figures usage;
    double self_percent;
    double wall_percent; /* NaN if it is unknown */
    bool has_lives;      /* it is a row of calls, and its name's span lives are shown too */
};

struct grouping {
    struct timing_sink sink;
    struct groups groups[REPORTED_TIMINGS];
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
    struct usage usage;
};

static void table_share(struct table *table, double percent)
{
    if (isnan(percent))
        table_null(table);
    else
        table_percent(table, percent);
}

static void write_figures(struct table *table, const void *item)
{
    const struct group_row *group = item;
    const struct summary_row *row = &group->figures;
    const struct distribution *durations = &row->durations;
    table_text(table, !group->has_lives ? "" : row->turns < durations->count + row->open ? "some turns" : "turns");
    table_integer(table, (int64_t)durations->count);
    table_integer(table, (int64_t)row->open);
    table_integer(table, (int64_t)row->clipped);
    table_nanoseconds(table, row->total_ns);
    table_share(table, group->wall_percent);
    table_nanoseconds(table, row->self_ns);
    table_percent(table, group->self_percent);
    table_nanoseconds(table, durations->sum_ns);
    if (!table_blank_statistics(table, durations, 7)) {
        table_duration(table, distribution_mean_ns(durations));
        table_duration(table, distribution_stddev_ns(durations));
        table_nanoseconds(table, durations->min_ns);
        table_nanoseconds(table, distribution_percentile_ns(durations, 0.5));
        table_nanoseconds(table, distribution_percentile_ns(durations, 0.9));
        table_nanoseconds(table, distribution_percentile_ns(durations, 0.99));
        table_nanoseconds(table, durations->max_ns);
    }
    table_share(table, group->wall_percent);
    table_usage(table, &group->usage, 1);
}

static void free_nesting(void *nesting)
{
    g_array_unref(((struct nesting *)nesting)->parts);
    g_free(nesting);
}

/* What a scope adds to its group's total: its length, less what the group has counted inside it. */
static struct recursive_time total_in_group(struct grouping *grouping, struct group_row *row,
                                            const struct instance *instance)
{
    if (instance->flags & (INSTANCE_OPEN | INSTANCE_LOST))
        return (struct recursive_time){ 0 };
    struct recursive_time own = { instance->start_ns, instance->end_ns - instance->start_ns,
                                  usage_of_instance(instance).usage };
    struct recursive_time added = own;
    if (!instance_nests(instance) || (!row->number && !(instance->flags & INSTANCE_RECURSIVE)))
        return added;
    row->number = row->number ? row->number : ++grouping->numbered_rows;
    struct nesting *nesting =
        keyed_table_ensure(grouping->nestings, key_of_pair(row->number, instance->thread), sizeof *nesting);
    GArray *parts = nesting->parts = nesting->parts ? nesting->parts : g_array_new(false, false, sizeof own);
    guint kept = parts->len;
    for (; kept && g_array_index(parts, struct recursive_time, kept - 1).start_ns >= own.start_ns; kept--) {
        const struct recursive_time *inside = &g_array_index(parts, struct recursive_time, kept - 1);
        added.total_ns -= MIN(inside->total_ns, added.total_ns);
        added.usage = usage_less(added.usage, &inside->usage);
    }
    g_array_set_size(parts, kept);
    struct recursive_time *last = kept ? &g_array_index(parts, struct recursive_time, kept - 1) : NULL;
    if (last && (!instance->parent || last->start_ns >= instance->parent->start_ns)) {
        last->total_ns = add_durations(last->total_ns, own.total_ns);
        usage_add(&last->usage, &own.usage);
    } else {
        g_array_append_val(parts, own);
    }
    return added;
}

static void count_in_group(void *context, struct instance *instance)
{
    struct grouping *grouping = context;
    struct group_row *row = groups_row(&grouping->groups[TIMING_CALL], instance->label, instance->attributes);
    struct instance counted = *instance;
    struct recursive_time added = total_in_group(grouping, row, instance);
    struct usage charged[USAGE_EXTENTS] = {
        [USAGE_SELF] = instance_usage(instance, USAGE_SELF), [USAGE_TOTAL] = added.usage
    };
    counted.total_ns = added.total_ns;
    counted.charged = charged;
    summary_row_add(&row->figures, &counted);
}

static void count_timing_in_group(void *context, enum timing timing, const struct instance *instance)
{
    struct group_row *row =
        groups_row(&((struct grouping *)context)->groups[timing], instance->label, instance->attributes);
    summary_row_add(&row->figures, instance);
}

/* The length of the trace or of its window, less `paused_ns`, which is the least that any process was paused in it. It
 * is NaN if events of part of that were lost, or if it is zero. */
static double wall_time_ns(const struct report *report, int64_t *paused_ns)
{
    const struct filter *filter = &report->selection->filter;
    int64_t from_ns = MAX(filter->from_ns, 0), to_ns = MIN(filter->to_ns, model_length_ns(report->model));
    if (to_ns <= from_ns)
        return NAN;
    *paused_ns = to_ns - from_ns;
    for (uint32_t id = 0; id < report->model->processes->len; id++) {
        const struct process *process = model_process(report->model, id);
        if (gaps_meet(&process->losses, from_ns, to_ns))
            return NAN;
        *paused_ns = MIN(*paused_ns, gaps_length_ns(&process->pauses, from_ns, to_ns));
    }
    return to_ns - from_ns > *paused_ns ? (double)(to_ns - from_ns - *paused_ns) : NAN;
}

static void find_shares(const struct report *report, const struct groups *groups)
{
    struct group_row *const *rows = (struct group_row *const *)groups->rows->pdata;
    int64_t paused_ns = 0;
    double all_self_ns = 0, wall_ns = wall_time_ns(report, &paused_ns);
    for (guint i = 0; i < groups->rows->len; i++)
        all_self_ns += (double)rows[i]->figures.self_ns;
    for (guint i = 0; i < groups->rows->len; i++) {
        rows[i]->self_percent = all_self_ns ? 100 * (double)rows[i]->figures.self_ns / all_self_ns : 0;
        /* A call across a pause has its true length, which is no share of the time that was recorded. */
        bool may_hold_pause = paused_ns && (rows[i]->figures.clipped || rows[i]->figures.holds_pause);
        rows[i]->wall_percent = may_hold_pause ? NAN : 100 * (double)rows[i]->figures.total_ns / wall_ns;
    }
}

/* Sets each row's `usage`, and fills in its columns. */
static void find_usage(const struct report *report, const struct groups *groups, struct column *columns)
{
    /* The column to sort by must be there, even if it holds nothing. */
    bool sorts_by_usage = report->options->sort && strstr(USAGE_SORT_KEYS, report->options->sort);
    struct usage_survey survey = { .sort = sorts_by_usage ? report->options->sort : NULL, .has_any = sorts_by_usage };
    for (guint i = 0; i < groups->rows->len; i++) {
        struct group_row *row = groups->rows->pdata[i];
        row->usage = usage_of_sum(&row->figures.usage, row->figures.total_ns, row->figures.self_ns);
        usage_survey_add(&survey, &row->usage);
    }
    usage_columns(columns, &survey, &report->options->style);
}

/* Every timing has the same keys, so that --sort applies to all. People see only the columns that mean something. */
static void write_rows(struct report *report, enum timing timing, const struct groups *groups, bool marks_turns)
{
    static const char *const titles[] = { "Name", "Span life", "Lock wait" }, *const selves[] = { "Self", "Busy",
                                                                                                  NULL };
    enum { TIME_COLUMNS = 17 };
    struct column figures[TIME_COLUMNS + USAGE_COLUMNS] = {
        { NULL, marks_turns ? "Kind" : NULL, 0 },
        { "count", "Count", 0 },
        { "open", "Open", 1 },
        { "clipped", "Clipped", 1 },
        { "total_ns", "Total", 0 },
        { NULL, timing == TIMING_SPAN_LIFE ? NULL : "Wall %", 3 },
        { "self_ns", selves[timing], 0 },
        { NULL, timing == TIMING_CALL ? "Self %" : NULL, 6 },
        { "sum_ns", NULL, 0 },
        { "mean_ns", "Mean", 2 },
        { "stddev_ns", "Std dev", 9 },
        { "min_ns", "Min", 7 },
        { "median_ns", "Median", 4 },
        { "p90_ns", "P90", 8 },
        { "p99_ns", "P99", 5 },
        { "max_ns", "Max", 3 },
        { "wall_percent", NULL, 0 },
    };
    find_shares(report, groups);
    find_usage(report, groups, figures + TIME_COLUMNS);
    report_write_groups(report, groups,
                        &(struct grouped_table){ timing_words(timing)->key, titles[timing], figures,
                                                 G_N_ELEMENTS(figures), .write_figures = write_figures });
}

static void add_counts(struct summary_row *by_name, const struct groups *groups)
{
    for (guint i = 0; i < groups->rows->len; i++) {
        const struct group_row *row = groups->rows->pdata[i];
        struct summary_row *sum = &by_name[row->group.name];
        sum->open += row->figures.open;
        sum->durations.count += row->figures.durations.count;
        sum->durations.sum_ns = add_durations(sum->durations.sum_ns, row->figures.durations.sum_ns);
    }
}

/* The rows of span lives to show, which for people leave out the names whose lives only repeat their turns. Sets
 * `has_lives` in the rows of calls. */
static GPtrArray *choose_lives(const struct report *report, const struct groups *calls, const struct groups *lives)
{
    GPtrArray *chosen = g_ptr_array_new();
    if (!lives->rows->len)
        return chosen;
    g_autofree struct summary_row *call_sums = g_new0(struct summary_row, report->model->names->len);
    g_autofree struct summary_row *life_sums = g_new0(struct summary_row, report->model->names->len);
    add_counts(call_sums, calls);
    add_counts(life_sums, lives);
    for (guint i = 0; i < lives->rows->len; i++) {
        uint32_t name = ((const struct group *)lives->rows->pdata[i])->name;
        if (!style_is_for_people(&report->options->style) || !lives_repeat_turns(&life_sums[name], &call_sums[name]))
            g_ptr_array_add(chosen, lives->rows->pdata[i]);
    }
    for (guint i = 0; i < calls->rows->len; i++) {
        struct group_row *row = calls->rows->pdata[i];
        row->has_lives =
            row->figures.turns && !lives_repeat_turns(&life_sums[row->group.name], &call_sums[row->group.name]);
    }
    return chosen;
}

/* No sample is inside a range, and its self time has in it that of the scopes which ran meanwhile. */
static void point_to_samples(struct report *report, const struct groups *calls)
{
    for (guint i = 0; i < calls->rows->len; i++) {
        const struct group_row *row = calls->rows->pdata[i];
        if (!row->figures.has_ranges && report_suggest_samples(report, row->group.name, row->self_percent,
                                                               row->figures.self_ns - row->figures.usage.self_idle_ns))
            return;
    }
}

static void write_tables(struct report *report, const struct groups groups[REPORTED_TIMINGS])
{
    struct groups lives = groups[TIMING_SPAN_LIFE];
    g_autoptr(GPtrArray) chosen = choose_lives(report, &groups[TIMING_CALL], &lives);
    lives.rows = chosen;
    write_rows(report, TIMING_CALL, &groups[TIMING_CALL], chosen->len);
    if (report_wants_part(report, chosen->len))
        write_rows(report, TIMING_SPAN_LIFE, &lives, false);
    if (chosen->len)
        report_line(report, "A span's latency is its life. A turn is one stretch of work on it.");
    if (report_wants_part(report, groups[TIMING_LOCK_WAIT].rows->len))
        write_rows(report, TIMING_LOCK_WAIT, &groups[TIMING_LOCK_WAIT], false);
    report_crowding(report);
    point_to_samples(report, &groups[TIMING_CALL]);
}

static void clear_row(void *row)
{
    distribution_clear(&((struct group_row *)row)->figures.durations);
}

static bool write_groups(struct report *report, GError **error)
{
    g_autoptr(GHashTable) nestings = keyed_table_new(free_nesting);
    struct grouping grouping = { .sink = { count_timing_in_group }, .nestings = nestings };
    for (enum timing timing = TIMING_CALL; timing < REPORTED_TIMINGS; timing++)
        groups_init(&grouping.groups[timing], report->model, report->options->group_by, sizeof(struct group_row),
                    clear_row);
    struct visitor visitor = {
        .context = &grouping, .end = count_in_group, .span = visit_span_life, .lock = visit_lock_wait
    };
    bool is_walked = walk(report->selection, &visitor, error);
    if (is_walked)
        write_tables(report, grouping.groups);
    for (enum timing timing = TIMING_CALL; timing < REPORTED_TIMINGS; timing++)
        groups_clear(&grouping.groups[timing]);
    return is_walked;
}

/* The rows borrow the summary's figures. */
static GPtrArray *rows_of(const struct summary *summary, enum timing timing, uint32_t name_count)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t name = 0; name < name_count; name++) {
        const struct summary_row *row = summary_timing_row(summary, timing, name);
        if (row)
            g_ptr_array_add(
                rows, g_memdup2(&(struct group_row){ .group.name = name, .figures = *row }, sizeof(struct group_row)));
    }
    return rows;
}

/* With no --group-by, summary_of() is much the faster way to count. */
static bool write_summary(struct report *report, GError **error)
{
    if (report->options->group_by)
        return write_groups(report, error);
    struct summary *summary = summary_of(report->selection, error);
    if (!summary)
        return false;
    struct groups groups[REPORTED_TIMINGS] = { 0 };
    for (enum timing timing = TIMING_CALL; timing < REPORTED_TIMINGS; timing++)
        groups[timing].rows = rows_of(summary, timing, report->model->names->len);
    write_tables(report, groups);
    for (enum timing timing = TIMING_CALL; timing < REPORTED_TIMINGS; timing++)
        g_ptr_array_unref(groups[timing].rows);
    summary_free(summary);
    return true;
}

const struct view summary_view = {
    "summary",
    OPTION_TOP | OPTION_BY | OPTION_GROUP_BY | OPTION_HISTOGRAM,
    "total|self|count|open|sum|mean|stddev|min|median|p90|p99|max|name|" USAGE_SORT_KEYS,
    write_summary,
};
