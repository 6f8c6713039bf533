/* The call trees of a comparison's runs, merged by path, with figures for each side. */
#ifndef LAPSE_OUTPUT_PAGE_PAIRED_TREE_H
#define LAPSE_OUTPUT_PAGE_PAIRED_TREE_H

#include "tool/analyze/comparison.h"

struct paired_tree;

/* Its names are added to `model`, which must outlive it. */
struct paired_tree *paired_tree_new(struct model *model);
void paired_tree_free(struct paired_tree *tree);

/* Adds one run, in a pass. Returns false with `error` set. */
bool paired_tree_add(struct paired_tree *tree, enum side side, struct selection *selection, GError **error);

/* A new array of `struct flame_bar`, with means over the runs of a side. Each side must have a run. */
GArray *paired_tree_bars(const struct paired_tree *tree, enum side side);

#endif
