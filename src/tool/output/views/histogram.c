/* --histogram: how the durations of a name are distributed, in bins that widen as the durations grow. */
#include "tool/output/views/charts.h"

enum { ROW_COLUMNS = 34 };

static struct table *begin_table(struct report *report)
{
    static const struct column columns[] = { { "domain", NULL, 0 },  { "name", NULL, 0 },     { "low_ns", "From", 0 },
                                             { "high_ns", "To", 0 }, { "count", "Count", 0 }, { NULL, "", 0 } };
    return table_begin(report->out, &report->options->style, columns, G_N_ELEMENTS(columns));
}

static void write_bins(struct report *report, struct table *table, uint32_t id, const struct distribution *durations)
{
    struct bucket bins[MOST_DURATION_BINS];
    size_t count = distribution_bins(durations, durations->min_ns, durations->max_ns, bins);
    uint64_t most = 1;
    for (size_t i = 0; i < count; i++)
        most = MAX(most, bins[i].count);
    const struct name *name = model_name(report->model, id);
    for (size_t i = 0; i < count; i++) {
        table_text(table, model_domain(report->model, name->domain));
        table_text(table, name->text);
        table_nanoseconds(table, bins[i].low_ns);
        table_nanoseconds(table, bins[i].high_ns);
        table_integer(table, (int64_t)bins[i].count);
        table_bar(table, &report->options->style, ROW_COLUMNS, (double)bins[i].count, (double)most);
    }
}

static bool is_chosen(const struct report *report, uint32_t name)
{
    return patterns_match_name((const char *const[]){ report->options->histogram, NULL }, report->model, name);
}

static void write_for_people(struct report *report, const struct summary *summary)
{
    bool has_drawn = false;
    for (uint32_t name = 0; name < report->model->names->len; name++) {
        for (enum timing timing = TIMING_CALL; timing < REPORTED_TIMINGS; timing++) {
            if (!has_chart(summary, timing, name) || !is_chosen(report, name))
                continue;
            report_chart_title(report, summary, timing, name);
            struct table *table = begin_table(report);
            write_bins(report, table, name, &summary_timing_row(summary, timing, name)->durations);
            table_end(table);
            has_drawn = true;
        }
    }
    if (!has_drawn)
        report_no_charts(report);
}

static void write_for_programs(struct report *report, const struct summary *summary, enum timing timing)
{
    report_part(report, timing == TIMING_CALL ? "histogram" : timing_words(timing)->key);
    struct table *table = begin_table(report);
    for (uint32_t name = 0; name < report->model->names->len; name++) {
        const struct summary_row *row = summary_timing_row(summary, timing, name);
        if (row && row->durations.count && is_chosen(report, name))
            write_bins(report, table, name, &row->durations);
    }
    table_end(table);
}

static bool write_histogram(struct report *report, GError **error)
{
    struct summary *summary = summary_of(report->selection, error);
    if (!summary)
        return false;
    if (style_is_for_people(&report->options->style))
        write_for_people(report, summary);
    else
        for (enum timing timing = TIMING_CALL; timing < REPORTED_TIMINGS; timing++)
            if (timing == TIMING_CALL || report_wants_part(report, false))
                write_for_programs(report, summary, timing);
    summary_free(summary);
    return true;
}

const struct view histogram_view = { "summary", OPTION_HISTOGRAM, NULL, write_histogram };
