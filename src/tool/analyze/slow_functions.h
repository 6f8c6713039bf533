/* The sampled functions behind a slow call whose excess was on the CPU, or may have been.
 *
 * It takes the samples of the scope in which that excess lies, and subtracts what as many other calls of that scope's
 * name have on average. So a function that every call runs is not blamed, however long it takes. */
#ifndef LAPSE_ANALYZE_SLOW_FUNCTIONS_H
#define LAPSE_ANALYZE_SLOW_FUNCTIONS_H

#include "tool/analyze/slowest.h"

struct slow_function {
    uint32_t function;
    uint32_t entry;  /* the outermost function on its commonest stack that most usual samples lack; or NO_ID */
    int64_t samples; /* in which it was innermost */
    int64_t excess_ns;
};

/* `calls` have been explained. Walks again if it must, and returns a table from each `struct slow_call` that has such
 * functions to a GArray of them, the largest excess first. Returns NULL with `error` set. */
GHashTable *slow_functions_find(const GPtrArray *calls, const struct selection *selection, GError **error);

#endif
