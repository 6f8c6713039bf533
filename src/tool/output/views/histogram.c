/* --histogram: how the durations of a name are distributed, in bins that widen as the durations grow. */
#include "tool/analyze/summary.h"
#include "tool/output/labels.h"
#include "tool/output/report.h"
#include "tool/output/text.h"

enum { MOST_BINS = 24, BAR_CELLS = 40, ROW_COLUMNS = 34 };

/* Joins neighbouring buckets, whose scale is logarithmic, so that a bin's count is exact. Returns how many it made. */
static size_t make_bins(const struct distribution *durations, struct bucket bins[MOST_BINS])
{
    uint32_t first = distribution_bucket_of(durations->min_ns);
    uint32_t buckets_a_bin = (distribution_bucket_of(durations->max_ns) - first) / MOST_BINS + 1;
    size_t count = 0;
    size_t cursor = 0;
    for (struct bucket bucket; distribution_next_bucket(durations, &cursor, &bucket);) {
        size_t index = (distribution_bucket_of(MAX(bucket.low_ns, durations->min_ns)) - first) / buckets_a_bin;
        for (; count <= index; count++)
            bins[count] = (struct bucket){ .low_ns = distribution_bucket_low_ns(first + count * buckets_a_bin) };
        bins[index].count += bucket.count;
    }
    for (size_t i = 0; i < count; i++)
        bins[i].high_ns = i + 1 < count ? bins[i + 1].low_ns - 1 : durations->max_ns;
    bins[0].low_ns = durations->min_ns;
    return count;
}

/* A bin that is not empty gets at least an eighth of a cell. */
static void table_bar(struct table *table, uint64_t count, uint64_t most, unsigned cells)
{
    static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
    unsigned length = (unsigned)((double)count / (double)most * cells * 8);
    length = count ? MAX(length, 1) : 0;
    g_autoptr(GString) bar = g_string_new(NULL);
    for (unsigned i = 0; i < length / 8; i++)
        g_string_append(bar, "█");
    table_text(table, g_string_append(bar, eighths[length % 8])->str);
}

static struct table *begin_table(struct report *report)
{
    static const struct column columns[] = { { "domain", NULL, 0 },  { "name", NULL, 0 },     { "low_ns", "From", 0 },
                                             { "high_ns", "To", 0 }, { "count", "Count", 0 }, { NULL, "", 0 } };
    return table_begin(report->out, &report->options->style, columns, G_N_ELEMENTS(columns));
}

static void write_bins(struct report *report, struct table *table, uint32_t id, const struct distribution *durations)
{
    struct bucket bins[MOST_BINS];
    size_t count = make_bins(durations, bins);
    uint64_t most = 1;
    for (size_t i = 0; i < count; i++)
        most = MAX(most, bins[i].count);
    int width = (int)report->options->style.width;
    const struct name *name = model_name(report->model, id);
    for (size_t i = 0; i < count; i++) {
        table_text(table, model_domain(report->model, name->domain));
        table_text(table, name->text);
        table_nanoseconds(table, bins[i].low_ns);
        table_nanoseconds(table, bins[i].high_ns);
        table_integer(table, (int64_t)bins[i].count);
        table_bar(table, bins[i].count, most, width ? (unsigned)CLAMP(width - ROW_COLUMNS, 4, BAR_CELLS) : BAR_CELLS);
    }
}

static void write_for_people(struct report *report, uint32_t name, const struct distribution *durations)
{
    g_autoptr(GString) title = g_string_new(NULL);
    append_name(title, report->model, name);
    g_string_append_printf(title, ": %" G_GUINT64_FORMAT " calls, median ", durations->count);
    append_duration(title, (double)distribution_percentile_ns(durations, 0.5));
    append_duration(g_string_append(title, ", p99 "), (double)distribution_percentile_ns(durations, 0.99));
    report_part(report, "histogram");
    report_line(report, "%s", title->str);
    struct table *table = begin_table(report);
    write_bins(report, table, name, durations);
    table_end(table);
}

static bool write_histogram(struct report *report, GError **error)
{
    struct summary *summary = summary_of(report->selection, error);
    if (!summary)
        return false;
    struct table *table = NULL;
    if (!style_is_for_people(&report->options->style)) {
        report_part(report, "histogram");
        table = begin_table(report);
    }
    const char *const patterns[] = { report->options->histogram, NULL };
    for (uint32_t name = 0; name < report->model->names->len; name++) {
        const struct summary_row *row = summary_row(summary, name);
        if (!row || !row->durations.count || !patterns_match_name(patterns, report->model, name))
            continue;
        if (table)
            write_bins(report, table, name, &row->durations);
        else
            write_for_people(report, name, &row->durations);
    }
    if (table)
        table_end(table);
    summary_free(summary);
    return true;
}

const struct view histogram_view = { "summary", OPTION_HISTOGRAM, NULL, write_histogram };
