/* A profile is what happened inside one call, or the sum of several: a tree of paths from the call down, with how each
 * spent its time. Waits for a lock are a leaf of the scope that waited. */
#ifndef LAPSE_ANALYZE_CAUSES_PROFILE_H
#define LAPSE_ANALYZE_CAUSES_PROFILE_H

#include "tool/analyze/causes/cause.h"
#include "tool/analyze/causes/holders.h"
#include "tool/analyze/causes/path_tree.h"
#include "tool/analyze/timing.h"

#define LOCK_NODE (UINT32_C(1) << 31) /* added to the name of a lock's leaf */

/* Past this only the root gets more children, and other scopes count in the nearest one that has a node. */
enum { MOST_PROFILE_NODES = 1 << 16 };

struct profile_figures {
    double calls;
    double total_ns;
    double steady_ns;             /* that, less the time without a core and in the recorder */
    double spent_ns[SPENT_KINDS]; /* its self time */
    double page_faults;
    /* What readings found between its begin and end, but could not place, since many short scopes lay between two of
     * them. That time is also in the CAUSE_ON_CPU of those scopes. */
    double loose_ns[CAUSE_LOCK];
    double loose_faults;
    /* Exact figures of the calls that ended, for the root's children alone. */
    uint64_t ended;
    int64_t ended_ns;
};

struct profile {
    struct path_tree paths; /* its items are `struct profile_figures` */
    GHashTable *holders;    /* a tally of those who kept it waiting */
    enum timing timing;     /* of what it is. In a span's life, the root's one child is its turns */
    unsigned references;
};

struct profile *profile_new(uint32_t name);

static inline struct profile *profile_ref(struct profile *profile)
{
    profile->references++;
    return profile;
}

/* Does nothing for NULL. */
void profile_unref(struct profile *profile);

/* Valid until a node is added. */
static inline struct profile_figures *profile_at(const struct profile *profile, uint32_t node)
{
    return (struct profile_figures *)profile->paths.items + node;
}

static inline bool profile_is_lock(const struct profile *profile, uint32_t node)
{
    return profile->paths.nodes[node].name & LOCK_NODE;
}

/* Finds or adds a child. Returns NO_ID if the profile is full. */
uint32_t profile_child(struct profile *profile, uint32_t parent, uint32_t name);

/* Adds figures to a node. Unless `is_own`, they are those of a scope inside it for which there was no room. */
void profile_count(struct profile *profile, uint32_t node, const struct profile_figures *figures, bool is_own);

/* Adds all of `from`, with its root as `node`; `is_own` is as above. Returns a new array that gives, for each node of
 * `from`, the one that it went into. */
uint32_t *profile_add(struct profile *profile, uint32_t node, const struct profile *from, bool is_own);

/* Fills in the path and the holder of a cause whose `node` is in this profile. */
void cause_resolve(struct cause *cause, const struct profile *profile, const struct whereabouts *whereabouts);

#endif
