/* Writes a comparison: the changes in rank order, and what the gate made of them. */
#ifndef LAPSE_OUTPUT_DIFF_H
#define LAPSE_OUTPUT_DIFF_H

#include "tool/analyze/comparison.h"
#include "tool/output/table.h"

#define DIFF_FORMATS "text|json|csv|markdown|html"
#define DIFF_SORT_KEYS "change|percent|name"

struct diff_options {
    struct table_style style;
    struct gate gate;
    const char *sort;        /* one of DIFF_SORT_KEYS */
    uint64_t top;            /* 0 for all. It limits what is shown, not what the gate sees */
    const GArray *functions; /* from function_comparison_judge(), or NULL. The gate doesn't see them */
};

/* What a row is about, and its verdict, as the text form has them. */
struct change_words {
    const char *kind;
    const char *verdict;
    const char *cause;
    char figure[32];
    bool is_time; /* the figure is */
};

struct change_words change_words(const struct change *change);

/* For a form that diff_write() does not write. The changes are in rank order, and `conclusion`, which is empty, gets
 * the lines with which the text form ends. */
struct judgement diff_judge(const struct comparison *comparison, const struct diff_options *options,
                            GString *conclusion);

/* Returns whether the gate fails. */
bool diff_write(FILE *out, const struct comparison *comparison, const struct diff_options *options);

#endif
