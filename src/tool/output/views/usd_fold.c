/* Folds recursion into the rows that OpenUSD's reporter prints.
 *
 * The tree view folds each call as it begins (analyze/tree.c). OpenUSD folds the finished tree, and under mutual
 * recursion its rows depend on the order of that work, so this keeps to the same order. Nodes are taken after their
 * children, last child first. One that has an ancestor of its name is merged into the nearest, and stays as a stub.
 * Their children are then matched by name:
 *
 *     with no match     the child moves over, and comes last
 *     a stub            is dropped
 *     any other         is merged into its match or, if that is a stub, into the node that the stub stands for
 *
 * Nothing here recurses, so a tree may be of any depth. */
#include "tool/output/views/usd.h"

#include "format/compiler.h"
#include "tool/analyze/distribution.h"
#include "tool/read/keys.h"

struct fold_node {
    struct lapse_usd_row row;
    struct fold_node *parent;
    struct fold_node *first_child, *last_child, *next_sibling;
    struct fold_node *merged_into; /* NULL while it holds its own figures */
    struct fold_node *shadowed;    /* while it is open: the next open node of its name, further out */
    bool is_open;                  /* its children are being folded */
};

struct folding {
    GHashTable *children;  /* the set of nodes, by parent and name */
    GHashTable *innermost; /* by name: the innermost open node */
};

static guint child_hash(gconstpointer key)
{
    const struct fold_node *node = key;
    return key_hash(&(uint64_t){ (uintptr_t)node->parent }) + g_str_hash(node->row.name);
}

static gboolean child_equal(gconstpointer left, gconstpointer right)
{
    const struct fold_node *one = left;
    const struct fold_node *other = right;
    return one->parent == other->parent && g_str_equal(one->row.name, other->row.name);
}

static void adopt(struct folding *folding, struct fold_node *parent, struct fold_node *child)
{
    child->parent = parent;
    child->next_sibling = NULL;
    *(parent->last_child ? &parent->last_child->next_sibling : &parent->first_child) = child;
    parent->last_child = child;
    g_hash_table_add(folding->children, child);
}

static struct fold_node *holder_of(struct fold_node *node)
{
    struct fold_node *holder = node;
    while (holder->merged_into)
        holder = holder->merged_into;
    /* Shortens the way for next time, since deep recursion makes long chains. */
    for (struct fold_node *next; (next = node->merged_into); node = next)
        node->merged_into = holder;
    return holder;
}

static bool is_within(const struct fold_node *node, const struct fold_node *top)
{
    while (node && node != top)
        node = node->parent;
    return node != NULL;
}

/* A recursive call's time is in its ancestor's inclusive time already. */
static void move_figures(struct fold_node *from, struct fold_node *into, bool is_recursive)
{
    LAPSE_ASSERT(from != into && !from->merged_into && !into->merged_into);
    into->row.count += from->row.count;
    into->row.exclusive_ns = add_durations(MAX(into->row.exclusive_ns, 0), MAX(from->row.exclusive_ns, 0));
    if (!is_recursive) {
        into->row.inclusive_ns = add_durations(into->row.inclusive_ns, from->row.inclusive_ns);
        into->row.weight_ns = add_durations(into->row.weight_ns, from->row.weight_ns);
    }
    into->row.is_folded |= is_recursive || from->row.is_folded;
    from->row = (struct lapse_usd_row){ .name = from->row.name, .is_stub = true };
    from->merged_into = into;
}

/* Hands the children of a node whose figures have moved to the node that has them, and so on down. */
static void move_children(struct folding *folding, struct fold_node *top)
{
    for (struct fold_node *from = top; from;) {
        struct fold_node *child = from->first_child;
        if (!child) {
            from = from == top ? NULL : from->parent;
            continue;
        }
        from->first_child = child->next_sibling;
        g_hash_table_remove(folding->children, child);
        struct fold_node wanted = { .row.name = child->row.name, .parent = holder_of(from) };
        struct fold_node *match = g_hash_table_lookup(folding->children, &wanted);
        /* A stub may stand for the child itself, or for a node under it. */
        if (!match || (!child->row.is_stub && match->row.is_stub && is_within(holder_of(match), child))) {
            adopt(folding, wanted.parent, child);
        } else if (!child->row.is_stub) {
            move_figures(child, holder_of(match), false);
            from = child;
        }
    }
}

static void close_node(struct folding *folding, struct fold_node *node)
{
    node->is_open = false;
    g_hash_table_insert(folding->innermost, (void *)node->row.name, node->shadowed);
    if (node->shadowed && node->row.is_stub) {
        node->merged_into = node->shadowed;
    } else if (node->shadowed) {
        move_figures(node, node->shadowed, true);
        move_children(folding, node);
    }
}

static void fold_under(struct folding *folding, struct fold_node *root)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (struct fold_node *child = root->first_child; child; child = child->next_sibling)
        g_ptr_array_add(waiting, child);
    while (waiting->len) {
        struct fold_node *node = g_ptr_array_index(waiting, waiting->len - 1);
        if (node->is_open) {
            close_node(folding, g_ptr_array_remove_index(waiting, waiting->len - 1));
            continue;
        }
        node->is_open = true;
        node->shadowed = g_hash_table_lookup(folding->innermost, node->row.name);
        g_hash_table_insert(folding->innermost, (void *)node->row.name, node);
        for (struct fold_node *child = node->first_child; child; child = child->next_sibling)
            g_ptr_array_add(waiting, child);
    }
}

static size_t list_under(const struct fold_node *root, struct lapse_usd_row *rows)
{
    size_t count = 0;
    uint32_t depth = 0;
    for (const struct fold_node *node = root->first_child; node;) {
        struct lapse_usd_row *row = &rows[count++];
        *row = node->row;
        row->depth = depth;
        /* Calls that were folded into one that never ended have given it exclusive time alone. */
        row->inclusive_ns = MAX(row->inclusive_ns, row->exclusive_ns);
        if (node->first_child) {
            node = node->first_child;
            depth++;
            continue;
        }
        for (; node != root && !node->next_sibling; depth--)
            node = node->parent;
        node = node->next_sibling;
    }
    return count;
}

size_t usd_fold(struct lapse_usd_row *rows, size_t count)
{
    g_autoptr(GHashTable) children = g_hash_table_new(child_hash, child_equal);
    g_autoptr(GHashTable) innermost = g_hash_table_new(g_str_hash, g_str_equal);
    struct folding folding = { children, innermost };
    g_autofree struct fold_node *nodes = g_new0(struct fold_node, count + 1);
    struct fold_node *root = &nodes[count];
    for (size_t i = 0; i < count; i++) {
        struct fold_node *parent = i ? &nodes[i - 1] : root;
        while (parent != root && parent->row.depth >= rows[i].depth)
            parent = parent->parent;
        LAPSE_ASSERT(!rows[i].is_stub);
        nodes[i].row = rows[i];
        adopt(&folding, parent, &nodes[i]);
    }
    fold_under(&folding, root);
    return list_under(root, rows);
}
