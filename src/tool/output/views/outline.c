/* Applies a report's options to the call tree. */
#include "tool/output/views/outline.h"

#include "tool/output/labels.h"

#include <string.h>

#define MAX_INDENTED_DEPTH 24
#define MAX_SPELLED_DEPTH 10000

enum sort_key { BY_WEIGHT, BY_SELF, BY_COUNT, BY_NAME, BY_START };

struct sorting {
    const struct model *model;
    enum sort_key key;
};

static enum sort_key sort_key_of(const struct report_options *options)
{
    static const char *const keys[] = {
        [BY_SELF] = "self", [BY_COUNT] = "count", [BY_NAME] = "name", [BY_START] = "start"
    };
    for (enum sort_key key = BY_SELF; key <= BY_START; key++)
        if (g_strcmp0(options->sort, keys[key]) == 0)
            return key;
    return options->is_usd ? BY_START : BY_WEIGHT;
}

static int compare_nodes(gconstpointer left, gconstpointer right, void *context)
{
    const struct tree_node *one = *(struct tree_node *const *)left;
    const struct tree_node *other = *(struct tree_node *const *)right;
    const struct sorting *sorting = context;
    switch (sorting->key) {
    case BY_SELF:
        return COMPARE(other->self_ns, one->self_ns);
    case BY_COUNT:
        return one->count != other->count ? COMPARE(other->count, one->count) : COMPARE(other->samples, one->samples);
    case BY_NAME:
        return strcmp(model_name(sorting->model, one->name)->text, model_name(sorting->model, other->name)->text);
    case BY_START:
        return COMPARE(one->first_ns, other->first_ns);
    default:
        return COMPARE(other->weight_ns, one->weight_ns);
    }
}

static enum tree_grouping grouping_of(const struct report_options *options)
{
    static const enum tree_grouping groupings[] = {
        [MEMBER_NONE] = TREE_MERGED,
        [MEMBER_THREAD] = TREE_BY_THREAD,
        [MEMBER_PROCESS] = TREE_BY_PROCESS,
        [MEMBER_RANK] = TREE_BY_RANK,
    };
    return options->is_usd ? TREE_BY_THREAD : groupings[options->by];
}

bool outline_open(struct outline *outline, struct selection *selection, const struct report_options *options,
                  bool needs_counters, GError **error)
{
    *outline = (struct outline){
        .model = trace_model(selection->trace),
        .options = options,
        .counters = needs_counters ? counters_new() : NULL,
    };
    struct tree_options shape = {
        .grouping = grouping_of(options),
        .folds_recursion = options->folds_recursion,
        .has_intervals = true,
        .has_ranges = options->has_ranges && !options->is_usd,
        .has_samples = selection_has_samples(selection) && !options->is_usd,
        .folds_self_calls = true,
        .on_counter = needs_counters ? counters_add : NULL,
        .context = outline->counters,
    };
    outline->tree = tree_of(selection, &shape, error);
    if (outline->tree && needs_counters)
        counters_finish(outline->counters, selection);
    if (outline->tree && options->is_bottom_up) {
        struct tree *top_down = outline->tree;
        outline->tree = tree_bottom_up(top_down, options->depth, error);
        tree_free(top_down);
    }
    if (!outline->tree) {
        outline_close(outline);
        return false;
    }
    tree_sort(outline->tree, compare_nodes, &(struct sorting){ outline->model, sort_key_of(options) });
    return true;
}

void outline_close(struct outline *outline)
{
    counters_free(outline->counters);
    tree_free(outline->tree);
}

double outline_percent(const struct tree_node *root, const struct tree_node *node)
{
    return root->weight_ns ? 100.0 * (double)node->weight_ns / (double)root->weight_ns : 0;
}

/* A stub has no time, so --min-percent does not apply to it. */
static bool is_too_small(const struct outline *outline, const struct tree_node *root, const struct tree_node *node)
{
    bool is_rare_hidden = node->flags & TREE_SAMPLED && outline->hides_rare_functions;
    double least = is_rare_hidden ? LEAST_SAMPLED_PERCENT : outline->options->min_percent;
    return !(node->flags & TREE_STUB) && outline_percent(root, node) < least;
}

const struct tree_node *outline_next(const struct outline *outline, const struct tree_node *root,
                                     const struct tree_node *node)
{
    const struct report_options *options = outline->options;
    node = tree_next(node, !options->depth || node->depth < options->depth);
    while (node && is_too_small(outline, root, node))
        node = tree_next(node, false);
    return node;
}

void append_root(GString *out, const struct outline *outline, const struct tree_node *root)
{
    enum tree_grouping grouping = grouping_of(outline->options);
    if (grouping == TREE_BY_THREAD)
        append_thread(out, outline->model, root->name);
    else if (grouping == TREE_BY_RANK && model_process(outline->model, root->name)->rank >= 0)
        g_string_append_printf(out, "rank %" G_GINT64_FORMAT, model_process(outline->model, root->name)->rank);
    else if (grouping != TREE_MERGED)
        append_process(out, outline->model, root->name);
}

void append_marked_name(GString *out, const struct model *model, const struct tree_node *node)
{
    g_string_append(out, node->flags & TREE_SAMPLED ? "~ " : "");
    g_string_append(out, node->flags & TREE_STUB ? "[" : node->flags & TREE_FOLDED ? "*" : "");
    append_name(out, model, node->name);
    g_string_append(out, node->flags & TREE_STUB ? "]" : node->flags & TREE_RANGE ? " (range)" : "");
}

void append_indent(GString *out, uint32_t depth)
{
    g_string_append_printf(out, "%*s", 2 * (int)MIN(depth, MAX_INDENTED_DEPTH), "");
    if (depth > MAX_INDENTED_DEPTH)
        g_string_append_printf(out, "+%u ", depth - MAX_INDENTED_DEPTH);
}

bool outline_check_depth(const struct tree_node *node, GError **error)
{
    if (node->depth <= MAX_SPELLED_DEPTH)
        return true;
    g_set_error(error, TRACE_ERROR, 0,
                "the tree is more than %d scopes deep, and this layout spells out every level of every row.\n"
                "Limit it with --depth, or shorten its paths with --fold-recursion.",
                MAX_SPELLED_DEPTH);
    return false;
}
