/* The slowest instances: of all names, or of each. Memory follows the number kept, and the scopes that are open. */
#ifndef LAPSE_ANALYZE_SLOWEST_H
#define LAPSE_ANALYZE_SLOWEST_H

#include "tool/analyze/timing.h"
#include "tool/analyze/usage_sum.h"

/* The scopes of one name that ran directly inside an instance. */
struct slow_child {
    uint32_t name;
    uint64_t count;
    int64_t total_ns;
    double typical_count; /* these two in a typical call of the instance's name */
    double typical_ns;
};

struct slow_call {
    struct instance instance;   /* as it ended, but with no `parent`. Its attributes last as long as this does */
    struct usage_figures usage; /* instance_usage() no longer works */
    /* These are filled in by slow_calls_explain(). */
    GArray *path;     /* of the uint32_t names of the scopes around it, outermost first */
    GArray *children; /* of struct slow_child, longest first */
    GArray *causes; /* of struct cause, the largest first; NULL if the trace has changed, and no longer has the call */
    uint64_t peers; /* the calls of which `typical_ns` is the median; 0 if that is unknown */
    int64_t typical_ns;
};

struct slowest;

/* Keeps `count` instances in all, or that many of each name. Of equal ones it keeps the first to end. */
struct slowest *slowest_new(size_t count, bool is_per_name);
void slowest_free(struct slowest *slowest);

/* Takes an instance at its end, and passes over one that is open or lost. It leaves `user` alone. */
void slowest_add(struct slowest *slowest, const struct instance *instance);

/* After the walk: the `struct slow_call`s, slowest first, or NULL if there are none. `name` is ignored unless they are
 * kept per name. */
const GPtrArray *slowest_calls(struct slowest *slowest, uint32_t name);

struct survey;

/* Walks again, to find what was around and inside each call of the rankings, whatever the selection's filters hid, and
 * why it was slow. `chosen` is a survey (causes/typical.h) of the walk that ranked them. */
bool slow_calls_explain(struct slowest *const rankings[REPORTED_TIMINGS], struct survey *chosen,
                        const struct selection *selection, GError **error);

/* The same for any `struct slow_call`s. An array may be NULL. */
bool slow_calls_explain_each(const GPtrArray *const chosen_calls[REPORTED_TIMINGS], struct survey *chosen,
                             const struct selection *selection, GError **error);

#endif
