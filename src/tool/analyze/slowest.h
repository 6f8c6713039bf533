/* The slowest instances: of all names, or of each. Memory follows the number kept, and the scopes that are open. */
#ifndef LAPSE_ANALYZE_SLOWEST_H
#define LAPSE_ANALYZE_SLOWEST_H

#include "tool/analyze/walk.h"

/* The scopes of one name that ran directly inside an instance. */
struct slow_child {
    uint32_t name;
    uint64_t count;
    int64_t total_ns;
};

struct slow_call {
    struct instance instance; /* as it ended, but with no `parent`. Its attributes last as long as this does */
    /* These are filled in by slow_calls_explain(). */
    GArray *path;     /* of the uint32_t names of the scopes around it, outermost first */
    GArray *children; /* of struct slow_child, longest first */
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

/* Walks again, to find what was around and inside each of those calls, whatever the selection's filters hid. */
bool slow_calls_explain(const GPtrArray *calls, const struct selection *selection, GError **error);

#endif
