/* Compares the CPU time that samples found in each function, between the two sides of a comparison.
 *
 * Functions are matched by name and by their module's file name, so a rebuild or another folder changes nothing. A
 * change is beyond the noise if it is more than three standard errors. That error is the larger of two: what counting
 * that many samples at random would give, and what the runs of each side show among themselves. */
#ifndef LAPSE_ANALYZE_COMPARISON_FUNCTIONS_H
#define LAPSE_ANALYZE_COMPARISON_FUNCTIONS_H

#include "tool/analyze/comparison.h"

/* The figures are means over a side's sampled runs. */
struct function_change {
    const char *name;
    const char *module;
    double self_samples[SIDES];
    double self_ns[SIDES];
    double total_ns[SIDES];
    double noise_ns; /* how far chance could move `self_ns` from one side to the other */
    enum verdict verdict;
};

struct function_comparison;

struct function_comparison *function_comparison_new(void);
void function_comparison_free(struct function_comparison *comparison);

/* Adds one run, unless it was not sampled. Returns false with `error` set. */
bool function_comparison_add(struct function_comparison *comparison, enum side side, struct selection *selection,
                             GError **error);

/* Of struct function_change, the largest change of self time first. NULL unless both sides have a sampled run. */
GArray *function_comparison_judge(const struct function_comparison *comparison);

#endif
