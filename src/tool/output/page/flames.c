/* Chooses and writes the bars of the flame graphs. */
#include "tool/output/page/flames.h"

#include "tool/output/page/json.h"

/* Bounds the time and memory of turning the tree over, by limiting how many callers are followed. */
enum { MOST_BOTTOM_UP_NODES = 1000000 };

struct bar {
    const struct tree_node *node;
    int64_t rank_ns; /* its weight, but no more than its parent's, so that a parent always sorts first */
    uint32_t place;  /* in the order of tree_next(), from 1; the root's is 0 */
    uint32_t parent; /* a place */
};

static const struct tree_node *root_of(const struct tree *tree)
{
    return g_ptr_array_index(tree_roots(tree), 0);
}

static int widest_first(gconstpointer left, gconstpointer right)
{
    const struct bar *a = left;
    const struct bar *b = right;
    return (a->rank_ns < b->rank_ns) - (a->rank_ns > b->rank_ns);
}

/* Every node that has any width, the root first. The sort is stable. */
static GArray *bars_by_width(const struct tree_node *root)
{
    GArray *bars = g_array_new(FALSE, FALSE, sizeof(struct bar));
    struct bar bar = { .node = root, .rank_ns = INT64_MAX };
    g_array_append_val(bars, bar);
    for (const struct tree_node *node = tree_next(root, true); node; node = tree_next(node, node->weight_ns > 0)) {
        if (node->weight_ns <= 0)
            continue;
        const struct bar *parent = &g_array_index(bars, struct bar, bars->len - 1);
        while (parent->node != node->parent)
            parent = &g_array_index(bars, struct bar, parent->parent);
        bar = (struct bar){ node, MIN(node->weight_ns, parent->rank_ns), bars->len, parent->place };
        g_array_append_val(bars, bar);
    }
    g_array_sort(bars, widest_first);
    return bars;
}

static void append_flame(GString *out, const char *key, const struct tree *tree, bool is_whole,
                         struct dictionary *dictionary, size_t allowance_bytes)
{
    g_autoptr(GArray) bars = bars_by_width(root_of(tree));
    g_autofree int64_t *index_by_place = g_new(int64_t, bars->len);
    index_by_place[0] = -1;
    struct json_list list = json_list_new(allowance_bytes);
    for (guint i = 1; i < bars->len; i++) {
        const struct bar *bar = &g_array_index(bars, struct bar, i);
        const struct tree_node *node = bar->node;
        index_by_place[bar->place] = list.count;
        APPEND_NUMBERS(json_list_open(&list), index_by_place[bar->parent], dictionary_name(dictionary, node->name),
                       (int64_t)node->count, node->weight_ns, node->self_ns, (int64_t)node->open);
        if (!json_list_close(&list))
            break;
    }
    g_string_append_printf(out, "\"%s\":{", key);
    append_json_list(out, "nodes", &list);
    append_member(out, "total_ns", root_of(tree)->weight_ns);
    g_string_append_printf(out, "\"is_whole\":%s},", is_whole && list.count == bars->len - 1 ? "true" : "false");
    json_list_clear(&list);
}

/* How many levels the tree may have once turned over, or 0 for all. Each level has at most one node for every node of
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

void append_flames(GString *out, const struct tree *tree, struct dictionary *dictionary, size_t allowance_bytes)
{
    append_flame(out, "top_down", tree, true, dictionary, allowance_bytes / 2);
    uint32_t depth = bottom_up_depth(tree);
    struct tree *turned = tree_bottom_up(tree, depth, NULL);
    /* With no allowance, a tree that is too large to turn over at all gives an empty graph that says so. */
    append_flame(out, "bottom_up", turned ? turned : tree, !depth, dictionary, turned ? allowance_bytes / 2 : 0);
    tree_free(turned);
}
