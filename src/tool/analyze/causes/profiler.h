/* A pass that makes a profile of each call, span's life or lock wait that its user asks for. Whatever the filter hides
 * inside a call is in its profile too.
 *
 * A scope is counted only in the innermost such call, whose profile is added to the next one's at its end. */
#ifndef LAPSE_ANALYZE_CAUSES_PROFILER_H
#define LAPSE_ANALYZE_CAUSES_PROFILER_H

#include "tool/analyze/causes/profile.h"

/* All the scopes of one name, wherever they ran. */
struct name_totals {
    double calls;
    double self_ns;
};

struct profile_request {
    void *context;
    struct filter filter; /* the selection's own, or one that keeps more */
    const GArray *names;  /* a byte for each name's id, with a bit for each `enum timing` that may be wanted */
    /* For a call that passes those two, at its begin: returns NULL if it is not wanted, or else a `state` for `take`.
     * Spans' lives and lock waits are all taken, with no state. */
    void *(*choose)(void *context, const struct instance *call);
    /* At its end, even if that is open or lost. The profile lasts only for the call. */
    void (*take)(void *context, enum timing timing, const struct instance *instance, const struct profile *profile,
                 void *state);
    bool needs_attributes;
    struct whereabouts *whereabouts; /* if not NULL, profiles have holders, and a window is read from the start */
    GArray *totals;                  /* if not NULL, it gets the `struct name_totals` of each name's id */
    bool has_locks;                  /* out: the pass met one */
};

/* It leaves no trace in the selection. */
bool profile_calls(const struct selection *selection, struct profile_request *request, GError **error);

#endif
