/* Writes the part of a comparison that is about sampled functions. */
#ifndef LAPSE_OUTPUT_DIFF_FUNCTIONS_H
#define LAPSE_OUTPUT_DIFF_FUNCTIONS_H

#include "tool/analyze/comparison/functions.h"
#include "tool/output/report.h"

/* `changes` is from function_comparison_judge(). People see only those beyond the noise. A `top` of 0 is no limit. */
void diff_write_functions(struct report *report, const GArray *changes, uint64_t top);

#endif
