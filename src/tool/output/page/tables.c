/* Gathers and writes the figures of each name, in the shapes of viewer/src/data.ts. */
#include "tool/output/page/tables.h"

#include "tool/output/page/list.h"

#include <math.h>

enum { HISTOGRAM_BINS = 40, MOST_LINKS = 50 };

static void visit_begin(void *context, struct instance *instance)
{
    const struct overview *overview = context;
    tree_begin(overview->tree, instance);
}

static void visit_end(void *context, struct instance *instance)
{
    const struct overview *overview = context;
    summary_add(overview->summary, instance);
    slowest_add(overview->slowest, instance);
    tree_end(overview->tree, instance);
}

static void visit_mark(void *context, const struct point *mark)
{
    const struct overview *overview = context;
    ++*ARRAY_ITEM(overview->marks, uint64_t, mark->name);
}

struct overview *overview_of(struct selection *selection, size_t slowest_per_name, GError **error)
{
    struct overview *overview = g_new(struct overview, 1);
    *overview = (struct overview){
        .summary = summary_new(),
        .slowest = slowest_new(slowest_per_name, true),
        .tree = tree_new(trace_model(selection->trace), &(struct tree_options){ 0 }),
        .marks = g_array_new(FALSE, TRUE, sizeof(uint64_t)),
    };
    struct visitor visitor = {
        .context = overview, .begin = visit_begin, .end = visit_end, .mark = visit_mark, .ignores_attributes = true
    };
    if (!walk(selection, &visitor, error)) {
        overview_free(overview);
        return NULL;
    }
    tree_finish(overview->tree);
    return overview;
}

void overview_free(struct overview *overview)
{
    summary_free(overview->summary);
    slowest_free(overview->slowest);
    tree_free(overview->tree);
    g_array_unref(overview->marks);
    g_free(overview);
}

/* The calls from one name to another are a node on the second level of the inverted tree. */
static uint32_t name_at_end(const struct tree_node *link, bool is_caller)
{
    return is_caller ? link->name : link->parent->name;
}

static int longest_first(gconstpointer left, gconstpointer right)
{
    const struct tree_node *a = left;
    const struct tree_node *b = right;
    return a->total_ns != b->total_ns
               ? COMPARE(b->total_ns, a->total_ns)
               : COMPARE(key_of_pair(a->name, a->parent->name), key_of_pair(b->name, b->parent->name));
}

/* Returns a table from a name to a GPtrArray of its links, longest first. `inverted` may be NULL. */
static GHashTable *links_by_name(const struct tree *inverted, bool to_callers)
{
    g_autoptr(GList) links = NULL;
    const struct tree_node *node = inverted ? g_ptr_array_index(tree_roots(inverted), 0) : NULL;
    for (; node; node = tree_next(node, true))
        if (node->depth == 2)
            links = g_list_prepend(links, (void *)node);
    links = g_list_sort(links, longest_first);
    GHashTable *by_name = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (GList *item = links; item; item = item->next) {
        void *name = GUINT_TO_POINTER(name_at_end(item->data, !to_callers));
        if (!g_hash_table_contains(by_name, name))
            g_hash_table_insert(by_name, name, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_name, name), item->data);
    }
    return by_name;
}

struct ranked_name {
    uint32_t name;
    int64_t amount;
};

static int greatest_first(gconstpointer left, gconstpointer right)
{
    const struct ranked_name *a = left;
    const struct ranked_name *b = right;
    return COMPARE(b->amount, a->amount);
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

static void write_links(json_writer *json, const GPtrArray *links, bool to_callers, struct dictionary *dictionary)
{
    json_open(json, NULL, '[');
    for (guint i = 0; links && i < MIN(links->len, MOST_LINKS); i++) {
        const struct tree_node *link = links->pdata[i];
        json_open(json, NULL, '[');
        WRITE_NUMBERS(json, dictionary_name(dictionary, name_at_end(link, to_callers)), (int64_t)link->count,
                      link->total_ns, (int64_t)link->open);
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
    struct tree *inverted = tree_bottom_up(overview->tree, 2, NULL);
    g_autoptr(GHashTable) callers = links_by_name(inverted, true);
    g_autoptr(GHashTable) callees = links_by_name(inverted, false);
    struct bounded_list list = list_open(json, "details", allowance_bytes);
    for (bool fits = true; fits && list.count < names->len; fits = list_close_item(&list)) {
        uint32_t name = g_array_index(names, struct ranked_name, list.count).name;
        json_writer *item = list_open_item(&list);
        write_histogram(item, &summary_row(overview->summary, name)->durations);
        write_links(item, g_hash_table_lookup(callers, GUINT_TO_POINTER(name)), true, dictionary);
        write_links(item, g_hash_table_lookup(callees, GUINT_TO_POINTER(name)), false, dictionary);
        write_slowest(item, slowest_calls(overview->slowest, name));
    }
    json_close(json, ']');
    tree_free(inverted);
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
