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

/* The calls between a name and one other. Its time counts recursion once, so a name's callers add up to its total. */
struct call_link {
    uint64_t name_and_other;
    int64_t count;
    int64_t open;
    int64_t total_ns;
};

static int longest_first(gconstpointer left, gconstpointer right)
{
    const struct call_link *a = left;
    const struct call_link *b = right;
    return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns)
                                      : COMPARE(a->name_and_other, b->name_and_other);
}

/* Merges the tree's edges by their two names. Returns a table from a name to a GPtrArray of its links, longest first.
 */
static GHashTable *links_by_name(const struct tree *tree, bool to_callers)
{
    g_autoptr(GHashTable) merged = keyed_table_new(NULL);
    for (const struct tree_node *node = g_ptr_array_index(tree_roots(tree), 0); (node = tree_next(node, true));) {
        if (node->depth < 2)
            continue;
        uint64_t key =
            to_callers ? key_of_pair(node->name, node->parent->name) : key_of_pair(node->parent->name, node->name);
        struct call_link *link = keyed_table_ensure(merged, key, sizeof *link);
        link->count += (int64_t)node->count;
        link->open += (int64_t)node->open;
        link->total_ns = add_durations(link->total_ns, node->flags & TREE_NESTED ? 0 : node->total_ns);
    }
    GHashTable *by_name = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(merged), longest_first);
    for (GList *item = sorted; item; item = item->next) {
        void *name = GUINT_TO_POINTER(((struct call_link *)item->data)->name_and_other >> 32);
        if (!g_hash_table_contains(by_name, name))
            g_hash_table_insert(by_name, name, g_ptr_array_new_with_free_func(g_free));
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

static void write_links(json_writer *json, const GPtrArray *links, struct dictionary *dictionary)
{
    json_open(json, NULL, '[');
    for (guint i = 0; links && i < MIN(links->len, MOST_LINKS); i++) {
        const struct call_link *link = links->pdata[i];
        json_open(json, NULL, '[');
        WRITE_NUMBERS(json, dictionary_name(dictionary, (uint32_t)link->name_and_other), link->count, link->total_ns,
                      link->open);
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
    g_autoptr(GHashTable) callers = links_by_name(overview->tree, true);
    g_autoptr(GHashTable) callees = links_by_name(overview->tree, false);
    struct bounded_list list = list_open(json, "details", allowance_bytes);
    for (bool fits = true; fits && list.count < names->len; fits = list_close_item(&list)) {
        uint32_t name = g_array_index(names, struct ranked_name, list.count).name;
        json_writer *item = list_open_item(&list);
        write_histogram(item, &summary_row(overview->summary, name)->durations);
        write_links(item, g_hash_table_lookup(callers, GUINT_TO_POINTER(name)), dictionary);
        write_links(item, g_hash_table_lookup(callees, GUINT_TO_POINTER(name)), dictionary);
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
