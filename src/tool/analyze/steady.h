/* One run's time in each name with its chance delays taken out, and how uncertain what remains is.
 *
 * A delay, such as being descheduled, lands in the self time of one call, and so in the length of every scope around
 * it. So each name's longest self times are cut back to the next longest, and what is cut leaves those scopes too.
 * docs/diff.md gives the statistics. */
#ifndef LAPSE_ANALYZE_STEADY_H
#define LAPSE_ANALYZE_STEADY_H

#include "tool/analyze/walk.h"

struct steady_name {
    uint64_t count;
    double total_ns;      /* as the summary has it */
    double steady_ns;     /* the same, less the delays */
    double self_ns;       /* the part of that which is in no child */
    double variance;      /* of `steady_ns`, going by how its calls and those inside them differ among themselves */
    double self_variance; /* of `self_ns`, likewise */
};

struct steady_run {
    GArray *names;    /* of struct steady_name, by the id of the name; those with no instance may be missing */
    double length_ns; /* the steady time inside any name, or from the first begin to the last end if that is less */
};

/* Walks twice. Returns false with `error` set; otherwise the caller frees `run->names`. */
bool steady_run_of(struct selection *selection, struct steady_run *run, GError **error);

#endif
