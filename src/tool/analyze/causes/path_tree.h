/* Paths of names, as a tree in an array, with an item of the user's own for each. Node 0 is the root, and a parent
 * comes before its children, so that a loop can do the work of recursion. */
#ifndef LAPSE_ANALYZE_CAUSES_PATH_TREE_H
#define LAPSE_ANALYZE_CAUSES_PATH_TREE_H

#include "tool/read/model.h"

/* A link that leads nowhere is NO_ID. */
struct path_node {
    uint32_t name;
    uint32_t parent;
    uint32_t first_child;
    uint32_t next_sibling;
    uint32_t child_count;
};

struct path_tree {
    struct path_node *nodes;
    void *items; /* one for each node, zero at first. Both arrays move when a node is added */
    size_t item_bytes;
    uint32_t count;
    uint32_t capacity;
    GHashTable *index; /* of the children of nodes that have many; NULL until one has */
};

void path_tree_init(struct path_tree *tree, uint32_t root_name, size_t item_bytes);
void path_tree_clear(struct path_tree *tree);

/* NO_ID if there is none. */
uint32_t path_tree_find(const struct path_tree *tree, uint32_t parent, uint32_t name);

/* The parent must not have such a child yet. */
uint32_t path_tree_add(struct path_tree *tree, uint32_t parent, uint32_t name);

/* A new array of the uint32_t names that lead to a node, from the root's child down to its own. */
GArray *path_tree_names(const struct path_tree *tree, uint32_t node);

#endif
