/* The call tree as a report's options ask for it: grouped, folded, inverted, sorted and pruned. Each layout of the
 * tree, and <lapse/report.h>, takes its rows from here. */
#ifndef LAPSE_OUTPUT_VIEWS_OUTLINE_H
#define LAPSE_OUTPUT_VIEWS_OUTLINE_H

#include "tool/analyze/counters.h"
#include "tool/output/report.h"

#define LEAST_SAMPLED_PERCENT 1

struct outline {
    const struct model *model;
    const struct report_options *options;
    struct tree *tree;
    struct counters *counters; /* NULL unless asked for */
    bool hides_rare_functions; /* those under LEAST_SAMPLED_PERCENT. A caller may set it, in place of --min-percent */
};

/* Walks the selection. Siblings follow the options' sort key, or for OpenUSD's layout their first start. */
bool outline_open(struct outline *outline, struct selection *selection, const struct report_options *options,
                  bool needs_counters, GError **error);
void outline_close(struct outline *outline);

/* The row after `node`, which is `root` or under it, or NULL. Leaves out what is too deep or too small. */
const struct tree_node *outline_next(const struct outline *outline, const struct tree_node *root,
                                     const struct tree_node *node);

/* The node's weight as a share of the root's. */
double outline_percent(const struct tree_node *root, const struct tree_node *node);

/* The thread, process or rank that a root stands for; nothing if the tree is merged. */
void append_root(GString *out, const struct outline *outline, const struct tree_node *root);

/* A node's name, as "*name" if calls were folded into it, "[name]" for a stub, "name (range)" for ranges,
 * and "~ name" for a sampled function. */
void append_marked_name(GString *out, const struct model *model, const struct tree_node *node);

/* The indent of a row in a text table. Past some depth it stops growing, and gives the depth as a number. */
void append_indent(GString *out, uint32_t depth);

/* For layouts that spell out every level of every row, and so grow with the square of the depth: refuses a row that is
 * too deep for that. */
bool outline_check_depth(const struct tree_node *node, GError **error);

#endif
