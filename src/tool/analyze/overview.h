/* The summary, the slowest instances, the call tree and the number of marks, all from one pass. */
#ifndef LAPSE_ANALYZE_OVERVIEW_H
#define LAPSE_ANALYZE_OVERVIEW_H

#include "tool/analyze/slowest.h"
#include "tool/analyze/summary.h"
#include "tool/analyze/tree.h"

struct overview {
    struct summary *summary;
    struct slowest *slowest; /* of each name, without attributes */
    struct tree *tree;       /* merged over all threads */
    GArray *marks;           /* of uint64_t, by name; it ends at the last name that has any */
};

/* Returns NULL with `error` set. */
struct overview *overview_of(struct selection *selection, size_t slowest_per_name, GError **error);
void overview_free(struct overview *overview);

#endif
