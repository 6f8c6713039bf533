/* Titles and bars for the histogram and the history. */
#include "tool/output/views/charts.h"

#include "tool/output/labels.h"
#include "tool/output/text.h"

enum { FEWEST_CELLS = 4, MOST_CELLS = 40 };

bool has_chart(const struct summary *summary, enum timing timing, uint32_t name)
{
    const struct summary_row *row = summary_timing_row(summary, timing, name);
    return row && row->durations.count &&
           !(timing == TIMING_SPAN_LIFE && lives_repeat_turns(row, summary_row(summary, name)));
}

const char *chart_kind(const struct summary *summary, enum timing timing, uint32_t name)
{
    return summary_timing_row(summary, timing, name)->turns ? "turns" : timing_words(timing)->many;
}

void report_chart_title(struct report *report, const struct summary *summary, enum timing timing, uint32_t name)
{
    const struct distribution *durations = &summary_timing_row(summary, timing, name)->durations;
    g_autoptr(GString) title = g_string_new(NULL);
    append_name(title, report->model, name);
    g_string_append_printf(title, ": %" G_GUINT64_FORMAT " %s, median ", durations->count,
                           chart_kind(summary, timing, name));
    append_duration(title, (double)distribution_percentile_ns(durations, 0.5));
    append_duration(g_string_append(title, ", p99 "), (double)distribution_percentile_ns(durations, 0.99));
    report_part(report, report->view->name);
    report_line(report, "%s", title->str);
}

void report_no_charts(struct report *report)
{
    report_line(report, "Nothing to draw: no chosen call, span life or lock wait has ended.");
}

/* A value that is not zero gets at least an eighth of a cell. */
void table_bar(struct table *table, const struct table_style *style, int other_columns, double value, double most)
{
    static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
    int cells = style->width ? CLAMP((int)style->width - other_columns, FEWEST_CELLS, MOST_CELLS) : MOST_CELLS;
    unsigned length = value > 0 ? MAX((unsigned)(value / most * cells * 8), 1) : 0;
    g_autoptr(GString) bar = g_string_new(NULL);
    for (unsigned i = 0; i < length / 8; i++)
        g_string_append(bar, "█");
    table_text(table, g_string_append(bar, eighths[length % 8])->str);
}
