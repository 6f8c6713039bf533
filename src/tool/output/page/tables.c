/* Writes the figures of each name, in the shapes of viewer/src/data.ts. */
#include "tool/output/page/tables.h"

#include "tool/analyze/callers.h"
#include "tool/output/page/json.h"

#include <math.h>

enum { HISTOGRAM_BINS = 40, MOST_LINKS = 50 };

struct ranked_name {
    uint32_t name;
    int64_t amount;
};

static int greatest_first(gconstpointer left, gconstpointer right)
{
    const struct ranked_name *a = left;
    const struct ranked_name *b = right;
    return (a->amount < b->amount) - (a->amount > b->amount);
}

static void append_figures(GString *out, uint32_t name, const struct summary_row *row)
{
    const struct distribution *durations = &row->durations;
    int64_t mean_ns = (int64_t)fmin(round(distribution_mean_ns(durations)), 0x1p62);
    APPEND_NUMBERS(out, name, (int64_t)durations->count, (int64_t)row->open, row->total_ns, row->self_ns, mean_ns,
                   durations->min_ns, distribution_percentile_ns(durations, 0.5),
                   distribution_percentile_ns(durations, 0.9), distribution_percentile_ns(durations, 0.99),
                   durations->max_ns);
}

static void append_histogram(GString *out, const struct distribution *durations)
{
    int64_t bins[HISTOGRAM_BINS] = { 0 };
    double low = log1p((double)durations->min_ns);
    double width = log1p((double)durations->max_ns) - low;
    struct bucket bucket;
    for (size_t cursor = 0; width > 0 && distribution_next_bucket(durations, &cursor, &bucket);) {
        double fraction = (log1p(((double)bucket.low_ns + (double)bucket.high_ns) / 2) - low) / width;
        bins[(int)CLAMP(fraction * HISTOGRAM_BINS, 0, HISTOGRAM_BINS - 1)] += (int64_t)bucket.count;
    }
    g_string_append_c(out, '[');
    append_numbers(out, bins, width > 0 ? HISTOGRAM_BINS : 0);
    g_string_append_c(out, ']');
}

static void append_links(GString *out, const GArray *links, uint32_t name, struct dictionary *dictionary)
{
    guint first = call_links_find(links, name);
    g_string_append(out, ",[");
    for (guint i = first; i < links->len && i < first + MOST_LINKS; i++) {
        const struct call_link *link = &g_array_index(links, struct call_link, i);
        if (link->name != name)
            break;
        g_string_append(out, i > first ? ",[" : "[");
        APPEND_NUMBERS(out, dictionary_name(dictionary, link->other), (int64_t)link->count, link->total_ns,
                       (int64_t)link->open);
        g_string_append_c(out, ']');
    }
    g_string_append_c(out, ']');
}

static void append_slowest(GString *out, const GPtrArray *calls)
{
    g_string_append(out, ",[");
    for (guint i = 0; calls && i < calls->len; i++) {
        const struct instance *slow = &((const struct slow_call *)g_ptr_array_index(calls, i))->instance;
        g_string_append(out, i ? ",[" : "[");
        APPEND_NUMBERS(out, slow->thread, slow->start_ns, slow->end_ns - slow->start_ns);
        g_string_append_c(out, ']');
    }
    g_string_append_c(out, ']');
}

static void append_details(GString *out, const GArray *names, const struct survey *survey,
                           struct dictionary *dictionary, size_t allowance_bytes)
{
    g_autoptr(GArray) callers = call_links_of(survey->tree, LINKS_TO_CALLERS);
    g_autoptr(GArray) callees = call_links_of(survey->tree, LINKS_TO_CALLEES);
    struct json_list list = json_list_new(allowance_bytes);
    for (bool fits = true; fits && list.count < names->len; fits = json_list_close(&list)) {
        uint32_t name = g_array_index(names, struct ranked_name, list.count).name;
        GString *item = json_list_open(&list);
        append_histogram(item, &summary_row(survey->summary, name)->durations);
        append_links(item, callers, name, dictionary);
        append_links(item, callees, name, dictionary);
        append_slowest(item, slowest_calls(survey->slowest, name));
    }
    append_json_list(out, "details", &list);
    json_list_clear(&list);
}

/* Cuts `names` to those that fit. */
static void append_scopes(GString *out, GArray *names, const struct summary *summary, struct dictionary *dictionary,
                          size_t allowance_bytes)
{
    struct json_list list = json_list_new(allowance_bytes);
    for (bool fits = true; fits && list.count < names->len; fits = json_list_close(&list)) {
        uint32_t name = g_array_index(names, struct ranked_name, list.count).name;
        uint32_t page_name = dictionary_name(dictionary, name);
        if (!page_name)
            break;
        append_figures(json_list_open(&list), page_name, summary_row(summary, name));
    }
    append_json_list(out, "scopes", &list);
    append_member(out, "scopes_left_out", names->len - list.count);
    g_array_set_size(names, list.count);
    json_list_clear(&list);
}

static void append_marks(GString *out, const GArray *counts, struct dictionary *dictionary, size_t allowance_bytes)
{
    g_autoptr(GArray) names = g_array_new(FALSE, FALSE, sizeof(struct ranked_name));
    for (uint32_t name = 0; name < counts->len; name++) {
        struct ranked_name mark = { name, (int64_t)g_array_index(counts, uint64_t, name) };
        if (mark.amount)
            g_array_append_val(names, mark);
    }
    g_array_sort(names, greatest_first);
    struct json_list list = json_list_new(allowance_bytes);
    for (bool fits = true; fits && list.count < names->len; fits = json_list_close(&list)) {
        const struct ranked_name *mark = &g_array_index(names, struct ranked_name, list.count);
        APPEND_NUMBERS(json_list_open(&list), dictionary_name(dictionary, mark->name), mark->amount);
    }
    append_json_list(out, "marks", &list);
    json_list_clear(&list);
}

void append_tables(GString *out, const struct model *model, const struct survey *survey, struct dictionary *dictionary,
                   size_t allowance_bytes)
{
    g_autoptr(GArray) names = g_array_new(FALSE, FALSE, sizeof(struct ranked_name));
    for (uint32_t name = 0; name < model->names->len; name++) {
        const struct summary_row *row = summary_row(survey->summary, name);
        if (row)
            g_array_append_val(names, ((struct ranked_name){ name, row->total_ns }));
    }
    g_array_sort(names, greatest_first);
    append_scopes(out, names, survey->summary, dictionary, allowance_bytes / 32 * 15);
    append_details(out, names, survey, dictionary, allowance_bytes / 2);
    append_marks(out, survey->marks, dictionary, allowance_bytes / 32);
}
