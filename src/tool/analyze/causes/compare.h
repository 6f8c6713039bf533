/* Compares the profile of a slow call with that of typical ones, and names the largest parts of the difference. */
#ifndef LAPSE_ANALYZE_CAUSES_COMPARE_H
#define LAPSE_ANALYZE_CAUSES_COMPARE_H

#include "tool/analyze/causes/profiler.h"

struct yardstick;

/* `typical` is the sum of one or more calls, and `totals` is as in `struct profile_request`. Both must outlast it. */
struct yardstick *yardstick_new(const struct profile *typical, const GArray *totals);
void yardstick_free(struct yardstick *yardstick);

/* Appends a few causes, the largest first, in time that follows the size of `call` alone. Where a call was quicker in
 * one place and slower in another, they may add up to more than its excess. */
void yardstick_compare(const struct yardstick *yardstick, const struct profile *call, GArray *causes);

#endif
