/* A few children are found by following their list, and more through a hash table. */
#include "tool/analyze/causes/path_tree.h"

#include "tool/read/keys.h"

#include <string.h>

enum { FEW_CHILDREN = 8, FIRST_CAPACITY = 4 };

struct indexed_child {
    uint64_t key; /* its parent and name */
    uint32_t node;
};

static uint32_t append_node(struct path_tree *tree, struct path_node node)
{
    if (tree->count == tree->capacity) {
        tree->capacity = MAX(2 * tree->capacity, FIRST_CAPACITY);
        tree->nodes = g_renew(struct path_node, tree->nodes, tree->capacity);
        tree->items = g_realloc_n(tree->items, tree->capacity, tree->item_bytes);
    }
    if (tree->item_bytes)
        memset((char *)tree->items + tree->count * tree->item_bytes, 0, tree->item_bytes);
    tree->nodes[tree->count] = node;
    return tree->count++;
}

void path_tree_init(struct path_tree *tree, uint32_t root_name, size_t item_bytes)
{
    *tree = (struct path_tree){ .item_bytes = item_bytes };
    append_node(tree, (struct path_node){ root_name, NO_ID, NO_ID, NO_ID, 0 });
}

void path_tree_clear(struct path_tree *tree)
{
    g_free(tree->nodes);
    g_free(tree->items);
    g_clear_pointer(&tree->index, g_hash_table_unref);
}

uint32_t path_tree_find(const struct path_tree *tree, uint32_t parent, uint32_t name)
{
    if (tree->nodes[parent].child_count > FEW_CHILDREN) {
        const struct indexed_child *child = g_hash_table_lookup(tree->index, &(uint64_t){ key_of_pair(parent, name) });
        return child ? child->node : NO_ID;
    }
    uint32_t child = tree->nodes[parent].first_child;
    while (child != NO_ID && tree->nodes[child].name != name)
        child = tree->nodes[child].next_sibling;
    return child;
}

static void index_child(struct path_tree *tree, uint32_t child)
{
    if (!tree->index)
        tree->index = keyed_table_new(g_free);
    uint64_t key = key_of_pair(tree->nodes[child].parent, tree->nodes[child].name);
    ((struct indexed_child *)keyed_table_ensure(tree->index, key, sizeof(struct indexed_child)))->node = child;
}

uint32_t path_tree_add(struct path_tree *tree, uint32_t parent, uint32_t name)
{
    uint32_t added = append_node(tree, (struct path_node){ name, parent, NO_ID, tree->nodes[parent].first_child, 0 });
    tree->nodes[parent].first_child = added;
    uint32_t children = ++tree->nodes[parent].child_count;
    if (children == FEW_CHILDREN + 1)
        for (uint32_t child = added; child != NO_ID; child = tree->nodes[child].next_sibling)
            index_child(tree, child);
    else if (children > FEW_CHILDREN)
        index_child(tree, added);
    return added;
}

GArray *path_tree_names(const struct path_tree *tree, uint32_t node)
{
    guint depth = 0;
    for (uint32_t at = node; at; at = tree->nodes[at].parent)
        depth++;
    GArray *names = g_array_set_size(g_array_sized_new(false, false, sizeof(uint32_t), depth), depth);
    for (uint32_t at = node; at; at = tree->nodes[at].parent)
        g_array_index(names, uint32_t, --depth) = tree->nodes[at].name;
    return names;
}
