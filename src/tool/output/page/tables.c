/* Writes the figures of each name, in the shapes of viewer/src/data.ts. */
#include "tool/output/page/tables.h"

#include "tool/output/page/list.h"

#include <math.h>

enum { MOST_LINKS = 50 };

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

void write_problems(json_writer *json, const struct model *model)
{
    struct bounded_list list = list_open(json, "problems", SIZE_MAX);
    for (int problem = 0; problem < PROBLEM_KINDS; problem++) {
        if (!model->problems[problem])
            continue;
        WRITE_NUMBERS(list_open_item(&list), (int64_t)model->problems[problem]);
        json_string(json, NULL, problem_message(problem));
        list_close_item(&list);
    }
    json_close(json, ']');
}

void write_usage(json_writer *json, const struct usage_figures *figures)
{
    if (!figures->has_cpu)
        return;
    json_open(json, NULL, '[');
    write_numbers(json, figures->usage.of, figures->has_parts ? USAGE_PARTS : 1);
    json_close(json, ']');
}

static void write_figures(json_writer *json, uint32_t name, const struct summary_row *row)
{
    const struct distribution *durations = &row->durations;
    int64_t mean_ns = (int64_t)fmin(round(distribution_mean_ns(durations)), 0x1p62);
    WRITE_NUMBERS(json, name, (int64_t)durations->count, (int64_t)row->open, row->total_ns, row->self_ns, mean_ns,
                  durations->min_ns, distribution_percentile_ns(durations, 0.5),
                  distribution_percentile_ns(durations, 0.9), distribution_percentile_ns(durations, 0.99),
                  durations->max_ns);
    struct usage_figures usage = usage_of_sum(&row->usage, row->total_ns, row->self_ns);
    write_usage(json, &usage);
}

void write_duration_bins(json_writer *json, const struct distribution *durations, int64_t min_ns, int64_t max_ns)
{
    struct bucket bins[MOST_DURATION_BINS];
    size_t count = durations->count ? distribution_bins(durations, min_ns, max_ns, bins) : 0;
    struct bounded_list list = list_open(json, NULL, SIZE_MAX);
    for (size_t i = 0; i < count; i++) {
        if (!bins[i].count)
            continue;
        WRITE_NUMBERS(list_open_item(&list), bins[i].low_ns, bins[i].high_ns, (int64_t)bins[i].count);
        list_close_item(&list);
    }
    json_close(json, ']');
}

/* The last link may stand for all those that are not listed. */
static void write_links(json_writer *json, const GPtrArray *links, bool to_callers, struct dictionary *dictionary)
{
    struct bounded_list list = list_open(json, NULL, SIZE_MAX);
    for (guint i = 0; links && i < links->len;) {
        guint names = i < MOST_LINKS ? 1 : links->len - i;
        uint32_t name = names == 1 ? dictionary_name(dictionary, name_at_end(links->pdata[i], to_callers)) : 0;
        struct tree_node sum = { 0 };
        for (guint limit = i + names; i < limit; i++) {
            const struct tree_node *link = links->pdata[i];
            sum.count += link->count;
            sum.open += link->open;
            sum.total_ns = add_durations(sum.total_ns, link->total_ns);
        }
        WRITE_NUMBERS(list_open_item(&list), name, (int64_t)sum.count, sum.total_ns, (int64_t)sum.open, names);
        list_close_item(&list);
    }
    json_close(json, ']');
}

static void write_slowest(json_writer *json, const GPtrArray *calls)
{
    struct bounded_list list = list_open(json, NULL, SIZE_MAX);
    for (guint i = 0; calls && i < MIN(calls->len, LISTED_SLOWEST); i++) {
        const struct instance *slow = &((const struct slow_call *)g_ptr_array_index(calls, i))->instance;
        WRITE_NUMBERS(list_open_item(&list), slow->thread, slow->start_ns, slow->end_ns - slow->start_ns);
        list_close_item(&list);
    }
    json_close(json, ']');
}

/* Of the first `names` in the ranking. Returns how many fitted. */
static uint32_t write_details(json_writer *json, const struct overview *overview, uint32_t names,
                              struct dictionary *dictionary, size_t allowance_bytes)
{
    struct tree *inverted = tree_bottom_up(overview->tree, 2, NULL);
    g_autoptr(GHashTable) callers = links_by_name(inverted, true);
    g_autoptr(GHashTable) callees = links_by_name(inverted, false);
    struct bounded_list list = list_open(json, "details", allowance_bytes);
    for (bool fits = true; fits && list.count < names; fits = list_close_item(&list)) {
        uint32_t name = g_array_index(overview->ranking, uint32_t, list.count);
        const struct distribution *durations = &summary_row(overview->summary, name)->durations;
        json_writer *item = list_open_item(&list);
        write_duration_bins(item, durations, durations->min_ns, durations->max_ns);
        write_links(item, g_hash_table_lookup(callers, GUINT_TO_POINTER(name)), true, dictionary);
        write_links(item, g_hash_table_lookup(callees, GUINT_TO_POINTER(name)), false, dictionary);
        write_slowest(item, slowest_calls(overview->slowest, name));
    }
    json_close(json, ']');
    tree_free(inverted);
    return list.count;
}

/* Returns how many names fitted. */
static uint32_t write_scopes(json_writer *json, const struct overview *overview, struct dictionary *dictionary,
                             size_t allowance_bytes)
{
    struct bounded_list list = list_open(json, "scopes", allowance_bytes);
    for (bool fits = true; fits && list.count < overview->ranking->len; fits = list_close_item(&list)) {
        uint32_t name = g_array_index(overview->ranking, uint32_t, list.count);
        uint32_t page_name = dictionary_name(dictionary, name);
        if (!page_name)
            break;
        write_figures(list_open_item(&list), page_name, summary_row(overview->summary, name));
    }
    json_close(json, ']');
    json_integer(json, "scopes_left_out", overview->ranking->len - list.count);
    return list.count;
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

uint32_t write_tables(json_writer *json, const struct overview *overview, struct dictionary *dictionary,
                      size_t allowance_bytes)
{
    uint32_t listed = write_scopes(json, overview, dictionary, allowance_bytes / 32 * 15);
    write_marks(json, overview->marks, dictionary, allowance_bytes / 32);
    return write_details(json, overview, listed, dictionary, allowance_bytes / 2);
}
