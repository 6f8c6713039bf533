/* A comparison of runs as one HTML page: the verdicts, each name's durations on both sides, and their flame graphs. */
#ifndef LAPSE_OUTPUT_PAGE_COMPARISON_H
#define LAPSE_OUTPUT_PAGE_COMPARISON_H

#include "tool/output/diff.h"
#include "tool/output/page/html.h"
#include "tool/output/page/paired_tree.h"

/* Returns whether the gate fails. The page's `command` is its title. */
bool page_write_comparison(const struct page *page, const struct comparison *comparison,
                           const struct diff_options *options, const struct paired_tree *tree, FILE *out);

#endif
