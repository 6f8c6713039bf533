/* Chooses and writes the bars of the flame graphs. */
#include "tool/output/page/flames.h"

#include "tool/output/page/list.h"

/* Bounds the time and memory of inverting the tree, by limiting how many callers are followed. */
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
    return COMPARE(b->rank_ns, a->rank_ns);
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

static void write_flame(json_writer *json, const char *key, const struct tree *tree, bool is_whole,
                        struct dictionary *dictionary, size_t allowance_bytes)
{
    g_autoptr(GArray) bars = bars_by_width(root_of(tree));
    g_autofree int64_t *index_by_place = g_new(int64_t, bars->len);
    index_by_place[0] = -1;
    json_open(json, key, '{');
    struct bounded_list list = list_open(json, "nodes", allowance_bytes);
    for (guint i = 1; i < bars->len; i++) {
        const struct bar *bar = &g_array_index(bars, struct bar, i);
        const struct tree_node *node = bar->node;
        index_by_place[bar->place] = list.count;
        WRITE_NUMBERS(list_open_item(&list), index_by_place[bar->parent], dictionary_name(dictionary, node->name),
                      (int64_t)node->count, node->weight_ns, node->self_ns, (int64_t)node->open);
        if (!list_close_item(&list))
            break;
    }
    json_close(json, ']');
    json_integer(json, "total_ns", root_of(tree)->weight_ns);
    json_boolean(json, "is_whole", is_whole && list.count == bars->len - 1);
    json_close(json, '}');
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

void write_flames(json_writer *json, const struct tree *tree, struct dictionary *dictionary, size_t allowance_bytes)
{
    write_flame(json, "top_down", tree, true, dictionary, allowance_bytes / 2);
    uint32_t depth = bottom_up_depth(tree);
    struct tree *inverted = tree_bottom_up(tree, depth, NULL);
    /* With no allowance, a tree that is too large to invert at all gives an empty graph that says so. */
    write_flame(json, "bottom_up", inverted ? inverted : tree, !depth, dictionary, inverted ? allowance_bytes / 2 : 0);
    tree_free(inverted);
}
