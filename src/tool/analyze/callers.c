/* Gathers the call tree's edges by sorting them. */
#include "tool/analyze/callers.h"

#include "tool/analyze/distribution.h"

static int by_names(gconstpointer left, gconstpointer right)
{
    const struct call_link *a = left;
    const struct call_link *b = right;
    return a->name != b->name ? COMPARE(a->name, b->name) : COMPARE(a->other, b->other);
}

static int by_name_then_time(gconstpointer left, gconstpointer right)
{
    const struct call_link *a = left;
    const struct call_link *b = right;
    return a->name != b->name ? COMPARE(a->name, b->name) : COMPARE(b->total_ns, a->total_ns);
}

static void merge_neighbours(GArray *links)
{
    struct call_link *items = (struct call_link *)(void *)links->data;
    guint kept = 0;
    for (guint i = 0; i < links->len; i++) {
        if (!kept || by_names(&items[kept - 1], &items[i])) {
            items[kept++] = items[i];
            continue;
        }
        items[kept - 1].count += items[i].count;
        items[kept - 1].open += items[i].open;
        items[kept - 1].total_ns = add_durations(items[kept - 1].total_ns, items[i].total_ns);
    }
    g_array_set_size(links, kept);
}

GArray *call_links_of(const struct tree *tree, enum link_direction direction)
{
    GArray *links = g_array_new(FALSE, FALSE, sizeof(struct call_link));
    const struct tree_node *node = g_ptr_array_index(tree_roots(tree), 0);
    while ((node = tree_next(node, true))) {
        if (node->depth < 2)
            continue;
        struct call_link link = {
            .name = direction == LINKS_TO_CALLERS ? node->name : node->parent->name,
            .other = direction == LINKS_TO_CALLERS ? node->parent->name : node->name,
            .count = node->count,
            .open = node->open,
            .total_ns = node->flags & TREE_NESTED ? 0 : node->total_ns,
        };
        g_array_append_val(links, link);
    }
    g_array_sort(links, by_names);
    merge_neighbours(links);
    g_array_sort(links, by_name_then_time);
    return links;
}

guint call_links_find(const GArray *links, uint32_t name)
{
    guint low = 0;
    for (guint high = links->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(links, struct call_link, middle).name < name)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
