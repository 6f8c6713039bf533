/* Writes the figures of each name, in the shapes of viewer/src/data.ts. */
#include "tool/output/page/tables.h"

#include "tool/analyze/callers.h"
#include "tool/output/page/list.h"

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

static void write_figures(json_writer *json, uint32_t name, const struct summary_row *row)
{
    const struct distribution *durations = &row->durations;
    int64_t mean_ns = (int64_t)fmin(round(distribution_mean_ns(durations)), 0x1p62);
    WRITE_NUMBERS(json, name, (int64_t)durations->count, (int64_t)row->open, row->total_ns, row->self_ns, mean_ns,
                  durations->min_ns, distribution_percentile_ns(durations, 0.5),
                  distribution_percentile_ns(durations, 0.9), distribution_percentile_ns(durations, 0.99),
                  durations->max_ns);
}

static void write_histogram(json_writer *json, const struct distribution *durations)
{
    int64_t bins[HISTOGRAM_BINS] = { 0 };
    double low = log1p((double)durations->min_ns);
    double width = log1p((double)durations->max_ns) - low;
    struct bucket bucket;
    for (size_t cursor = 0; width > 0 && distribution_next_bucket(durations, &cursor, &bucket);) {
        double fraction = (log1p(((double)bucket.low_ns + (double)bucket.high_ns) / 2) - low) / width;
        bins[(int)CLAMP(fraction * HISTOGRAM_BINS, 0, HISTOGRAM_BINS - 1)] += (int64_t)bucket.count;
    }
    json_open(json, NULL, '[');
    write_numbers(json, bins, width > 0 ? HISTOGRAM_BINS : 0);
    json_close(json, ']');
}

static void write_links(json_writer *json, const GArray *links, uint32_t name, struct dictionary *dictionary)
{
    guint first = call_links_find(links, name);
    json_open(json, NULL, '[');
    for (guint i = first; i < links->len && i < first + MOST_LINKS; i++) {
        const struct call_link *link = &g_array_index(links, struct call_link, i);
        if (link->name != name)
            break;
        json_open(json, NULL, '[');
        WRITE_NUMBERS(json, dictionary_name(dictionary, link->other), (int64_t)link->count, link->total_ns,
                      (int64_t)link->open);
        json_close(json, ']');
    }
    json_close(json, ']');
}

static void write_slowest(json_writer *json, const GPtrArray *calls)
{
    json_open(json, NULL, '[');
    for (guint i = 0; calls && i < calls->len; i++) {
        const struct instance *slow = &((const struct slow_call *)g_ptr_array_index(calls, i))->instance;
        json_open(json, NULL, '[');
        WRITE_NUMBERS(json, slow->thread, slow->start_ns, slow->end_ns - slow->start_ns);
        json_close(json, ']');
    }
    json_close(json, ']');
}

static void write_details(json_writer *json, const GArray *names, const struct overview *overview,
                          struct dictionary *dictionary, size_t allowance_bytes)
{
    g_autoptr(GArray) callers = call_links_of(overview->tree, LINKS_TO_CALLERS);
    g_autoptr(GArray) callees = call_links_of(overview->tree, LINKS_TO_CALLEES);
    struct bounded_list list = list_open(json, "details", allowance_bytes);
    for (bool fits = true; fits && list.count < names->len; fits = list_close_item(&list)) {
        uint32_t name = g_array_index(names, struct ranked_name, list.count).name;
        json_writer *item = list_open_item(&list);
        write_histogram(item, &summary_row(overview->summary, name)->durations);
        write_links(item, callers, name, dictionary);
        write_links(item, callees, name, dictionary);
        write_slowest(item, slowest_calls(overview->slowest, name));
    }
    json_close(json, ']');
}

/* Cuts `names` to those that fit. */
static void write_scopes(json_writer *json, GArray *names, const struct summary *summary, struct dictionary *dictionary,
                         size_t allowance_bytes)
{
    struct bounded_list list = list_open(json, "scopes", allowance_bytes);
    for (bool fits = true; fits && list.count < names->len; fits = list_close_item(&list)) {
        uint32_t name = g_array_index(names, struct ranked_name, list.count).name;
        uint32_t page_name = dictionary_name(dictionary, name);
        if (!page_name)
            break;
        write_figures(list_open_item(&list), page_name, summary_row(summary, name));
    }
    json_close(json, ']');
    json_integer(json, "scopes_left_out", names->len - list.count);
    g_array_set_size(names, list.count);
}

static void write_marks(json_writer *json, const GArray *counts, struct dictionary *dictionary, size_t allowance_bytes)
{
    g_autoptr(GArray) names = g_array_new(FALSE, FALSE, sizeof(struct ranked_name));
    for (uint32_t name = 0; name < counts->len; name++) {
        struct ranked_name mark = { name, (int64_t)g_array_index(counts, uint64_t, name) };
        if (mark.amount)
            g_array_append_val(names, mark);
    }
    g_array_sort(names, greatest_first);
    struct bounded_list list = list_open(json, "marks", allowance_bytes);
    for (bool fits = true; fits && list.count < names->len; fits = list_close_item(&list)) {
        const struct ranked_name *mark = &g_array_index(names, struct ranked_name, list.count);
        WRITE_NUMBERS(list_open_item(&list), dictionary_name(dictionary, mark->name), mark->amount);
    }
    json_close(json, ']');
}

void write_tables(json_writer *json, const struct model *model, const struct overview *overview,
                  struct dictionary *dictionary, size_t allowance_bytes)
{
    g_autoptr(GArray) names = g_array_new(FALSE, FALSE, sizeof(struct ranked_name));
    for (uint32_t name = 0; name < model->names->len; name++) {
        const struct summary_row *row = summary_row(overview->summary, name);
        if (row)
            g_array_append_val(names, ((struct ranked_name){ name, row->total_ns }));
    }
    g_array_sort(names, greatest_first);
    write_scopes(json, names, overview->summary, dictionary, allowance_bytes / 32 * 15);
    write_details(json, names, overview, dictionary, allowance_bytes / 2);
    write_marks(json, overview->marks, dictionary, allowance_bytes / 32);
}
