/* One run's time in each name with its chance delays taken out, and how uncertain what remains is.
 *
 * A delay, such as being descheduled, lands in the self time of one call, and so in the length of every scope around
 * it. So each name's longest self times are capped at the next longest (winsorized), and those scopes shrink too.
 * docs/diff.md gives the statistics, and calls the result the steady time. */
#ifndef LAPSE_ANALYZE_WINSORIZE_H
#define LAPSE_ANALYZE_WINSORIZE_H

#include "tool/analyze/walk.h"

struct winsorized_name {
    uint64_t count;
    double total_ns;      /* as the summary has it */
    double winsorized_ns; /* the same, less the delays */
    double self_ns;       /* the part of that which is in no child */
    double variance;      /* of `winsorized_ns`, going by how its calls and those inside them differ among themselves */
    double self_variance; /* of `self_ns`, likewise */
};

struct winsorized_run {
    GArray *names;    /* of struct winsorized_name, by the id of the name; those with no instance may be missing */
    double length_ns; /* the winsorized time inside any name, or from the first begin to the last end if that is less */
};

/* Walks twice. Returns false with `error` set; otherwise the caller frees `run->names`. */
bool winsorize_run(struct selection *selection, struct winsorized_run *run, GError **error);

#endif
