/* The history view: a name's durations over the run. The first walk ranks the names and finds when their calls start,
 * and the second sorts the calls of the first few into equal slices of that time. */
#include "tool/output/labels.h"
#include "tool/output/views/charts.h"

enum { DEFAULT_CHARTS = 3, SLICES = 20, ROW_COLUMNS = 52 };

struct history_chart {
    uint64_t key; /* its timing and name */
    enum timing timing;
    uint32_t name;
    int64_t total_ns;
    struct distribution *slices; /* NULL unless it is drawn */
};

struct history {
    struct timing_sink sink;
    struct summary *summary;
    int64_t first_ns;
    int64_t last_ns;
    GHashTable *charts; /* those that are drawn */
};

static void survey(void *context, enum timing timing, const struct instance *instance)
{
    struct history *history = context;
    summary_add_timing(history->summary, timing, instance);
    if (instance_has_ended(instance)) {
        history->first_ns = MIN(history->first_ns, instance->start_ns);
        history->last_ns = MAX(history->last_ns, instance->start_ns);
    }
}

static int64_t slice_length_ns(const struct history *history)
{
    return (int64_t)(((uint64_t)history->last_ns - (uint64_t)history->first_ns) / SLICES) + 1;
}

static void sort_into_slice(void *context, enum timing timing, const struct instance *instance)
{
    struct history *history = context;
    struct history_chart *chart =
        g_hash_table_lookup(history->charts, &(uint64_t){ key_of_pair(timing, instance->name) });
    /* A running program's trace may have grown since the first walk. */
    if (!chart || !instance_has_ended(instance) || instance->start_ns < history->first_ns ||
        instance->start_ns > history->last_ns)
        return;
    uint64_t slice = ((uint64_t)instance->start_ns - (uint64_t)history->first_ns) / (uint64_t)slice_length_ns(history);
    distribution_add(&chart->slices[slice], instance->end_ns - instance->start_ns);
}

static void visit_call(void *context, struct instance *instance)
{
    ((struct history *)context)->sink.add(context, TIMING_CALL, instance);
}

static bool walk_timings(struct report *report, struct history *history, struct timing_sink sink, GError **error)
{
    history->sink = sink;
    struct visitor visitor = { .context = history,
                               .end = visit_call,
                               .span = visit_span_life,
                               .lock = visit_lock_wait,
                               .ignores_attributes = true };
    return walk(report->selection, &visitor, error);
}

static int compare_charts(gconstpointer left, gconstpointer right)
{
    const struct history_chart *a = left, *b = right;
    return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns) : COMPARE(a->key, b->key);
}

static void clear_chart(void *item)
{
    struct history_chart *chart = item;
    for (size_t slice = 0; chart->slices && slice < SLICES; slice++)
        distribution_clear(&chart->slices[slice]);
    g_free(chart->slices);
}

/* Of struct history_chart: all that could be drawn, the greatest total first. */
static GArray *rank_charts(const struct report *report, const struct summary *summary)
{
    GArray *charts = g_array_new(false, false, sizeof(struct history_chart));
    g_array_set_clear_func(charts, clear_chart);
    for (uint32_t name = 0; name < report->model->names->len; name++) {
        for (enum timing timing = TIMING_CALL; timing < REPORTED_TIMINGS; timing++) {
            if (!has_chart(summary, timing, name))
                continue;
            struct history_chart chart = { key_of_pair(timing, name), timing, name,
                                           summary_timing_row(summary, timing, name)->total_ns, NULL };
            g_array_append_val(charts, chart);
        }
    }
    g_array_sort(charts, compare_charts);
    return charts;
}

static const struct column columns[] = {
    { "domain", NULL, 0 },        { "name", NULL, 0 },     { "kind", NULL, 0 },    { "from_ns", "From", 0 },
    { "to_ns", NULL, 0 },         { "count", "Count", 0 }, { "max_ns", "Max", 0 }, { "p99_ns", "P99", 0 },
    { "median_ns", "Median", 0 }, { NULL, "", 0 },
};

static void write_slices(struct report *report, struct table *table, const struct history *history,
                         const struct history_chart *chart)
{
    static const double fractions[] = { 1, 0.99, 0.5 };
    int64_t most_ns = 0, length_ns = slice_length_ns(history);
    for (size_t slice = 0; slice < SLICES; slice++)
        most_ns = MAX(most_ns, distribution_percentile_ns(&chart->slices[slice], 0.5));
    const struct name *name = model_name(report->model, chart->name);
    int64_t from_ns = history->first_ns;
    for (size_t slice = 0; slice < SLICES && from_ns <= history->last_ns; slice++) {
        const struct distribution *durations = &chart->slices[slice];
        table_text(table, model_domain(report->model, name->domain));
        table_text(table, name->text);
        table_text(table, chart_kind(history->summary, chart->timing, chart->name));
        table_moment(table, from_ns);
        table_moment(table, from_ns = add_durations(from_ns, length_ns));
        table_integer(table, (int64_t)durations->count);
        for (size_t i = 0; i < G_N_ELEMENTS(fractions); i++) {
            if (durations->count)
                table_nanoseconds(table, distribution_percentile_ns(durations, fractions[i]));
            else
                table_null(table);
        }
        table_bar(table, &report->options->style, ROW_COLUMNS, (double)distribution_percentile_ns(durations, 0.5),
                  (double)most_ns);
    }
}

/* People get a table for each chart, and programs one for all. */
static void write_charts(struct report *report, const struct history *history, const GArray *charts, guint drawn)
{
    const struct table_style *style = &report->options->style;
    struct table *all =
        style_is_for_people(style) ? NULL : report_table(report, "history", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < drawn; i++) {
        const struct history_chart *chart = &g_array_index(charts, struct history_chart, i);
        if (!all)
            report_chart_title(report, history->summary, chart->timing, chart->name);
        struct table *table = all ? all : table_begin(report->out, style, columns, G_N_ELEMENTS(columns));
        write_slices(report, table, history, chart);
        if (!all)
            table_end(table);
    }
    if (all)
        table_end(all);
    if (!charts->len)
        report_no_charts(report);
    if (drawn < charts->len && !report->options->top)
        report_line(report, "%u more with a smaller total: choose with --name or --top.", charts->len - drawn);
}

static bool write_history(struct report *report, GError **error)
{
    g_autoptr(GHashTable) drawn = keyed_table_new(NULL);
    struct history history = { .summary = summary_new(), .first_ns = INT64_MAX, .last_ns = INT64_MIN, .charts = drawn };
    bool is_walked = walk_timings(report, &history, (struct timing_sink){ survey }, error);
    g_autoptr(GArray) charts = rank_charts(report, history.summary);
    guint count = (guint)MIN(report->options->top ? report->options->top : DEFAULT_CHARTS, charts->len);
    for (guint i = 0; i < count; i++) {
        struct history_chart *chart = &g_array_index(charts, struct history_chart, i);
        chart->slices = g_new0(struct distribution, SLICES);
        g_hash_table_add(drawn, chart);
    }
    is_walked = is_walked && walk_timings(report, &history, (struct timing_sink){ sort_into_slice }, error);
    if (is_walked)
        write_charts(report, &history, charts, count);
    summary_free(history.summary);
    return is_walked;
}

const struct view history_view = { "history", OPTION_TOP, NULL, write_history };
