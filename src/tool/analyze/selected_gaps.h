/* The gaps (read/gaps.h) that bear on a selection, for the exports to write. */
#ifndef LAPSE_ANALYZE_SELECTED_GAPS_H
#define LAPSE_ANALYZE_SELECTED_GAPS_H

#include "tool/analyze/walk.h"

struct selected_gap {
    uint32_t process;
    uint32_t thread; /* NO_ID for a pause, and for a loss in any of the process's threads */
    bool is_loss;
    int64_t start_ns; /* these two may lie outside the window, or be unbounded */
    int64_t end_ns;
};

/* Call it after a walk. It includes the pauses before the window, since counters' totals lack what came in them. */
void selection_visit_gaps(const struct selection *selection,
                          void (*visit)(void *context, const struct selected_gap *gap), void *context);

#endif
