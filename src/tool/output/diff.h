/* Writes a comparison: the changes in rank order, and what the gate made of them. */
#ifndef LAPSE_OUTPUT_DIFF_H
#define LAPSE_OUTPUT_DIFF_H

#include "tool/analyze/comparison.h"
#include "tool/output/table.h"

#define DIFF_FORMATS "text|json|csv|markdown"
#define DIFF_SORT_KEYS "change|percent|name"

struct diff_options {
    struct table_style style;
    struct gate gate;
    const char *sort;        /* one of DIFF_SORT_KEYS */
    uint64_t top;            /* 0 for all. It limits what is shown, not what the gate sees */
    const GArray *functions; /* from function_comparison_judge(), or NULL. The gate doesn't see them */
};

/* Returns whether the gate fails. */
bool diff_write(FILE *out, const struct comparison *comparison, const struct diff_options *options);

#endif
