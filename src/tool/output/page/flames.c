/* Chooses and writes the bars of the flame graphs. */
#include "tool/output/page/flames.h"

#include "tool/output/page/list.h"

#include <stdlib.h>

/* Bounds the time and memory of inverting the tree, by limiting how many callers are followed. */
enum { MOST_BOTTOM_UP_NODES = 1000000 };

/* A bar, with what decides whether it is written. */
struct ranked_bar {
    uint32_t index;
    int64_t rank_ns;  /* its width, but no more than its parent's, so that a parent always sorts first */
    int64_t below_ns; /* the width of its children, but for ranges */
};

static const struct tree_node *root_of(const struct tree *tree)
{
    return g_ptr_array_index(tree_roots(tree), 0);
}

static struct flame_bar *bar_at(const GArray *bars, guint index)
{
    return &g_array_index(bars, struct flame_bar, index);
}

static int widest_first(const void *left, const void *right)
{
    const struct ranked_bar *a = left;
    const struct ranked_bar *b = right;
    return a->rank_ns != b->rank_ns ? COMPARE(b->rank_ns, a->rank_ns) : COMPARE(a->index, b->index);
}

void write_flame(json_writer *json, const char *key, const GArray *bars, bool is_whole, struct dictionary *dictionary,
                 size_t allowance_bytes)
{
    g_autofree struct ranked_bar *ranked = g_new0(struct ranked_bar, bars->len);
    ranked[0].rank_ns = INT64_MAX;
    for (guint i = 1; i < bars->len; i++) {
        const struct flame_bar *bar = bar_at(bars, i);
        struct ranked_bar *parent = &ranked[bar->parent];
        ranked[i] = (struct ranked_bar){ i, MIN(bar->total_ns, parent->rank_ns), 0 };
        parent->below_ns = add_durations(parent->below_ns, bar->kind == BAR_RANGE ? 0 : bar->total_ns);
    }
    qsort(ranked, bars->len, sizeof *ranked, widest_first);
    g_autofree int64_t *written_as = g_new(int64_t, bars->len);
    written_as[0] = -1;
    json_open(json, key, '{');
    struct bounded_list list = list_open(json, "nodes", allowance_bytes);
    bool fits = true;
    for (guint i = 1; fits && i < bars->len && ranked[i].rank_ns > 0; i++) {
        const struct flame_bar *bar = bar_at(bars, ranked[i].index);
        uint32_t name = dictionary_name(dictionary, bar->name);
        written_as[ranked[i].index] = list.count;
        WRITE_NUMBERS(list_open_item(&list), written_as[bar->parent], name, bar->count, bar->total_ns, bar->self_ns,
                      bar->open, bar->kind, ranked[i].below_ns, bar->other_ns);
        fits = list_close_item(&list);
    }
    json_close(json, ']');
    json_integer(json, "total_ns", bar_at(bars, 0)->total_ns);
    json_integer(json, "below_ns", ranked[0].below_ns);
    json_boolean(json, "is_whole", is_whole && fits);
    json_close(json, '}');
}

/* The nodes as bars, parents first. The root has no total yet. */
static GArray *bars_of(const struct tree *tree, bool is_inverted)
{
    GArray *bars = g_array_new(FALSE, TRUE, sizeof(struct flame_bar));
    g_autoptr(GArray) path = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    for (const struct tree_node *node = root_of(tree); node; node = tree_next(node, true)) {
        struct flame_bar bar = {
            .parent = node->depth ? g_array_index(path, uint32_t, node->depth - 1) : 0,
            .name = node->name,
            .kind = node->flags & TREE_RANGE     ? BAR_RANGE
                    : node->flags & TREE_SAMPLED ? BAR_FUNCTION
                                                 : BAR_SCOPE,
            .count = node->samples ? node->samples : (int64_t)node->count,
            .open = (int64_t)node->open,
            .self_ns = add_durations(node->self_ns, node->open_self_ns),
        };
        bar.total_ns = is_inverted ? bar.self_ns : add_durations(node->total_ns, node->open_ns);
        *ARRAY_ITEM(path, uint32_t, node->depth) = bars->len;
        g_array_append_val(bars, bar);
    }
    return bars;
}

/* The root has the time of all the bars below it but ranges, which overlap those; or else that of the ranges. */
static void total_root(GArray *bars)
{
    int64_t sums_ns[2] = { 0 };
    for (guint i = 1; i < bars->len; i++) {
        const struct flame_bar *bar = bar_at(bars, i);
        int64_t *sum_ns = &sums_ns[bar->kind == BAR_RANGE];
        *sum_ns = add_durations(*sum_ns, bar->parent ? 0 : bar->total_ns);
    }
    bar_at(bars, 0)->total_ns = sums_ns[0] ? sums_ns[0] : sums_ns[1];
}

GArray *top_down_bars(const struct tree *tree)
{
    GArray *bars = bars_of(tree, false);
    /* A call whose end was lost has no time, but its children need room. */
    g_autofree int64_t *children_ns = g_new0(int64_t, bars->len);
    for (guint i = bars->len; --i > 0;) {
        struct flame_bar *bar = bar_at(bars, i);
        if (!bar->count)
            bar->total_ns = MAX(bar->total_ns, children_ns[i]);
        if (bar->kind != BAR_RANGE)
            children_ns[bar->parent] = add_durations(children_ns[bar->parent], bar->total_ns);
    }
    total_root(bars);
    return bars;
}

/* How many levels the tree may have once inverted, or 0 for all. Each level has at most one node for every node of
 * the tree that is at least that deep. */
static uint32_t bottom_up_depth(const struct tree *tree)
{
    g_autoptr(GArray) nodes_at = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    uint64_t deep_enough = 0;
    for (const struct tree_node *node = root_of(tree); (node = tree_next(node, true)); deep_enough++) {
        if (node->depth >= nodes_at->len)
            g_array_set_size(nodes_at, node->depth + 1);
        g_array_index(nodes_at, uint64_t, node->depth)++;
    }
    uint64_t nodes = 0;
    for (uint32_t depth = 1; depth < nodes_at->len; depth++) {
        nodes += deep_enough;
        if (depth > 1 && nodes > MOST_BOTTOM_UP_NODES)
            return depth - 1;
        deep_enough -= g_array_index(nodes_at, uint64_t, depth);
    }
    return 0;
}

/* Samples are a part of their scopes' self time, so one graph starts from either, and not from both. */
static void write_bottom_up(json_writer *json, const char *key, const struct tree *tree, bool is_of_functions,
                            struct dictionary *dictionary, size_t allowance_bytes)
{
    uint32_t depth = bottom_up_depth(tree);
    struct tree *inverted = tree_bottom_up(tree, depth, NULL);
    g_autoptr(GArray) bars = bars_of(inverted ? inverted : tree, true);
    for (guint i = 1; i < bars->len; i++)
        if (!bar_at(bars, i)->parent && is_of_functions != (bar_at(bars, i)->kind == BAR_FUNCTION))
            bar_at(bars, i)->total_ns = 0;
    total_root(bars);
    /* With no allowance, a tree that is too large to invert at all gives an empty graph that says so. */
    write_flame(json, key, bars, !depth, dictionary, inverted ? allowance_bytes : 0);
    tree_free(inverted);
}

void write_flames(json_writer *json, const struct tree *scopes, const struct tree *sampled,
                  struct dictionary *dictionary, size_t allowance_bytes)
{
    size_t share_bytes = allowance_bytes / (sampled ? 3 : 2);
    g_autoptr(GArray) bars = top_down_bars(sampled ? sampled : scopes);
    write_flame(json, "top_down", bars, true, dictionary, share_bytes);
    write_bottom_up(json, "bottom_up", scopes, false, dictionary, share_bytes);
    if (sampled)
        write_bottom_up(json, "functions", sampled, true, dictionary, share_bytes);
}
