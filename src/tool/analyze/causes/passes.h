/* The further passes of a view, which must not change what its first pass has to say of the selection. */
#ifndef LAPSE_ANALYZE_CAUSES_PASSES_H
#define LAPSE_ANALYZE_CAUSES_PASSES_H

#include "tool/analyze/walk.h"

#include <string.h>

/* Walks the selection's trace under `filter`, which is the selection's own or keeps more. The selection's counts and
 * the model's problems stay as they were. */
static inline bool walk_aside(const struct selection *selection, const struct filter *filter,
                              const struct visitor *visitor, GError **error)
{
    struct selection aside = *selection;
    aside.filter = *filter;
    aside.stalls = (struct distribution){ 0 };
    uint64_t *problems = trace_model(selection->trace)->problems;
    uint64_t counted[PROBLEM_KINDS];
    memcpy(counted, problems, sizeof counted);
    bool is_done = walk(&aside, visitor, error);
    memcpy(problems, counted, sizeof counted);
    distribution_clear(&aside.stalls);
    return is_done;
}

/* A filter with nothing but the window of another. */
static inline struct filter filter_window(const struct filter *filter)
{
    return (struct filter){ .from_ns = filter->from_ns, .to_ns = filter->to_ns };
}

#endif
