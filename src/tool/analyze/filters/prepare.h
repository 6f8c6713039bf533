/* Readies a selection for the walk, with the passes that some filters need first. */
#ifndef LAPSE_ANALYZE_FILTERS_PREPARE_H
#define LAPSE_ANALYZE_FILTERS_PREPARE_H

#include "tool/analyze/walk.h"

/* Whether the filters' expressions are sound. It needs no trace. */
bool filter_check(const struct filter *filter, GError **error);

/* Call it whenever the filter has been set. It sets `from_ns` from `last_ns`. */
bool selection_prepare(struct selection *selection, GError **error);

/* Frees what that made, even if it failed. It must come before the trace is closed. */
void selection_release(struct selection *selection);

#endif
