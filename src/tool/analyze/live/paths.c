#include "tool/analyze/live/paths.h"

#include <string.h>

/* Past this, a scope on a new path counts as if nothing were around it. */
enum { MOST_NESTED_PATHS = 8192 };

static guint hash_path(gconstpointer item)
{
    const struct live_path *path = item;
    return live_path_hash(path->parent, path->name, path->kind);
}

static gboolean paths_are_equal(gconstpointer left, gconstpointer right)
{
    const struct live_path *a = left, *b = right;
    return a->parent == b->parent && a->name == b->name && a->kind == b->kind;
}

static void free_path(void *item)
{
    struct live_path *path = item;
    for (size_t i = 0; i < LIVE_PERIODS; i++)
        distribution_clear(&path->durations[i]);
    g_free(path);
}

void live_tree_init(struct live_tree *tree)
{
    *tree = (struct live_tree){ .all = g_ptr_array_new(),
                                .index = g_hash_table_new_full(hash_path, paths_are_equal, free_path, NULL) };
}

void live_tree_clear(struct live_tree *tree)
{
    g_ptr_array_unref(tree->all);
    g_hash_table_unref(tree->index);
}

static struct live_path *find(const struct live_tree *tree, struct live_path *parent, uint32_t name,
                              enum followed_kind kind)
{
    struct live_path key; /* it is large, and only these are read */
    key.parent = parent;
    key.name = name;
    key.kind = kind;
    return g_hash_table_lookup(tree->index, &key);
}

struct live_path *live_tree_find_or_add(struct live_tree *tree, struct live_path *parent, uint32_t name,
                                        enum followed_kind kind)
{
    struct live_path *path = find(tree, parent, name, kind);
    if (!path && parent && tree->all->len >= MOST_NESTED_PATHS)
        path = find(tree, parent = NULL, name, kind);
    if (!path) {
        path = g_new(struct live_path, 1);
        *path = (struct live_path){ .parent = parent, .name = name, .kind = kind, .index = tree->all->len };
        for (const struct live_path *above = parent; above && !path->is_recursive; above = above->parent)
            path->is_recursive = above->name == name;
        if (parent)
            parent->users++;
        g_hash_table_add(tree->index, path);
        g_ptr_array_add(tree->all, path);
    }
    return path;
}

/* Returns whether anything is left. */
static bool shift_periods(struct live_path *path, unsigned kept)
{
    bool is_active = false;
    for (unsigned i = LIVE_PERIODS; i-- > 0;) {
        if (i < kept) {
            path->durations[i + 1] = path->durations[i];
            path->sums[i + 1] = path->sums[i];
            is_active |= path->sums[i].calls > 0 || path->sums[i].self_ns > 0;
        } else {
            distribution_clear(&path->durations[i]);
        }
        path->durations[i] = (struct distribution){ 0 };
        path->sums[i] = (struct live_sums){ 0 };
    }
    return is_active;
}

void live_tree_move_on(struct live_tree *tree, unsigned kept)
{
    LAPSE_ASSERT(kept < LIVE_PERIODS);
    memset(tree->recent, 0, sizeof tree->recent);
    for (guint i = tree->all->len; i-- > 0;) {
        struct live_path *path = tree->all->pdata[i];
        LAPSE_ASSERT(!path->is_pending);
        if (shift_periods(path, kept) || path->users)
            continue;
        if (path->parent)
            path->parent->users--;
        tree->all->pdata[i] = NULL;
        g_hash_table_remove(tree->index, path);
    }
    guint count = 0;
    for (guint i = 0; i < tree->all->len; i++) {
        struct live_path *path = tree->all->pdata[i];
        if (path)
            tree->all->pdata[path->index = count++] = path;
    }
    g_ptr_array_set_size(tree->all, (gint)count);
}
