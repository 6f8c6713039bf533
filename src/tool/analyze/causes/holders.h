/* Who held a lock while others waited for it: a thread, and the scope that it was in meanwhile. */
#ifndef LAPSE_ANALYZE_CAUSES_HOLDERS_H
#define LAPSE_ANALYZE_CAUSES_HOLDERS_H

#include "tool/analyze/walk.h"

struct holder {
    uint32_t lock; /* a name */
    uint32_t thread;
    uint32_t place;    /* for whereabouts_path() */
    int64_t waited_ns; /* by other threads, all added up */
};

/* Follows which scopes each thread is in, and has lately left. Memory follows the paths. */
struct whereabouts;

struct whereabouts *whereabouts_new(void);
void whereabouts_free(struct whereabouts *whereabouts);

/* Pass on every begin and end of a walk that `shows_hidden`. They use the instance's `user[1]`. */
void whereabouts_begin(struct whereabouts *whereabouts, struct instance *instance);
void whereabouts_end(struct whereabouts *whereabouts, const struct instance *instance);

/* The holder's place is the innermost scope that it was in for more than half of the contention. */
struct holder whereabouts_blame(struct whereabouts *whereabouts, const struct contention *contention);

/* A new array of the uint32_t names of a place, outermost first. */
GArray *whereabouts_path(const struct whereabouts *whereabouts, uint32_t place);

/* A tally is a set of `struct holder`, with one for each lock, thread and place. NULL is an empty one. */
void tally_add(GHashTable **tally, const struct holder *holder);
void tally_merge(GHashTable **into, GHashTable *from);

/* A new array of its `struct holder`s, those that kept others waiting longest first. */
GArray *tally_sorted(GHashTable *tally);

/* Walks the selection, and adds the holders that its waits met to `*tally`. It leaves no trace in the selection. */
bool find_holders(const struct selection *selection, struct whereabouts *whereabouts, GHashTable **tally,
                  GError **error);

#endif
