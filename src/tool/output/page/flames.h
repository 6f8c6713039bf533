/* The page's two flame graphs. */
#ifndef LAPSE_OUTPUT_PAGE_FLAMES_H
#define LAPSE_OUTPUT_PAGE_FLAMES_H

#include "tool/analyze/tree.h"
#include "tool/output/page/dictionary.h"

/* Writes the members "top_down" and "bottom_up" of a merged tree, each with as many of its widest bars as half of the
 * allowance holds. */
void write_flames(json_writer *json, const struct tree *tree, struct dictionary *dictionary, size_t allowance_bytes);

#endif
