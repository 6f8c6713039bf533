#include "tool/output/page/paired_tree.h"

#include "tool/output/page/flames.h"

#include <string.h>

struct paired_tree {
    struct model *model;
    GArray *bars[SIDES];             /* of struct flame_bar: the same paths in both, with sums over the runs */
    GHashTable *children[BAR_KINDS]; /* of struct paired_child */
    int64_t runs[SIDES];
};

struct paired_child {
    uint64_t key; /* its parent and name */
    uint32_t index;
};

struct paired_tree *paired_tree_new(struct model *model)
{
    struct paired_tree *tree = g_new(struct paired_tree, 1);
    *tree = (struct paired_tree){ .model = model };
    for (enum side side = SIDE_OLD; side < SIDES; side++)
        tree->bars[side] = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct flame_bar)), 1);
    for (int kind = 0; kind < BAR_KINDS; kind++)
        tree->children[kind] = keyed_table_new(g_free);
    return tree;
}

void paired_tree_free(struct paired_tree *tree)
{
    for (enum side side = SIDE_OLD; side < SIDES; side++)
        g_array_unref(tree->bars[side]);
    for (int kind = 0; kind < BAR_KINDS; kind++)
        g_hash_table_unref(tree->children[kind]);
    g_free(tree);
}

/* Finds or adds the place of a bar from the trace that `model` describes. */
static uint32_t child_like(struct paired_tree *tree, uint32_t parent, const struct model *model,
                           const struct flame_bar *bar)
{
    const struct name *parts = model_name(model, bar->name);
    const char *domain = model_domain(model, parts->domain);
    uint32_t name = model_add_name(tree->model, model_add_domain(tree->model, domain, strlen(domain)), parts->text,
                                   strlen(parts->text));
    struct paired_child *child =
        keyed_table_ensure(tree->children[bar->kind], key_of_pair(parent, name), sizeof *child);
    if (!child->index) {
        struct flame_bar empty = { parent, name, .kind = bar->kind };
        child->index = tree->bars[SIDE_OLD]->len;
        for (enum side side = SIDE_OLD; side < SIDES; side++)
            g_array_append_val(tree->bars[side], empty);
    }
    return child->index;
}

bool paired_tree_add(struct paired_tree *tree, enum side side, struct selection *selection, GError **error)
{
    struct tree_options shape = { .has_intervals = true, .has_ranges = true, .has_samples = true };
    struct tree *run = tree_of(selection, &shape, error);
    if (!run)
        return false;
    g_autoptr(GArray) bars = top_down_bars(run);
    tree_free(run);
    g_autofree uint32_t *places = g_new0(uint32_t, bars->len);
    for (guint i = 0; i < bars->len; i++) {
        const struct flame_bar *bar = &g_array_index(bars, struct flame_bar, i);
        places[i] = i ? child_like(tree, places[bar->parent], trace_model(selection->trace), bar) : 0;
        struct flame_bar *sum = &g_array_index(tree->bars[side], struct flame_bar, places[i]);
        sum->count = add_durations(sum->count, bar->count);
        sum->open += bar->open;
        sum->total_ns = add_durations(sum->total_ns, bar->total_ns);
        sum->self_ns = add_durations(sum->self_ns, bar->self_ns);
    }
    tree->runs[side]++;
    return true;
}

GArray *paired_tree_bars(const struct paired_tree *tree, enum side side)
{
    enum side other = side == SIDE_OLD ? SIDE_NEW : SIDE_OLD;
    GArray *bars = g_array_copy(tree->bars[side]);
    for (guint i = 0; i < bars->len; i++) {
        struct flame_bar *bar = &g_array_index(bars, struct flame_bar, i);
        bar->count /= tree->runs[side];
        bar->total_ns /= tree->runs[side];
        bar->self_ns /= tree->runs[side];
        bar->other_ns = g_array_index(tree->bars[other], struct flame_bar, i).total_ns / tree->runs[other];
    }
    return bars;
}
