/* The lanes of a process that are waiting for their turn, in the order of their next records.
 *
 * A shared record waits for every lane that is behind it. Any other needs only its own thread's records in order, so
 * it waits only for lanes of other streams. To tell those quickly, the lanes of the largest stream have a heap of their
 * own: it has nearly all the records, and the lanes of the minor streams just wait for everything. */
#ifndef LAPSE_READ_NATIVE_JOIN_QUEUE_H
#define LAPSE_READ_NATIVE_JOIN_QUEUE_H

#include "tool/read/native/join/state.h"

struct lane_queue {
    struct lane_state **heaps[2]; /* by `is_minor` */
    size_t counts[2];
};

void queue_push(struct lane_queue *queue, struct lane_state *lane);
/* Returns NULL if it is empty. */
struct lane_state *queue_pop(struct lane_queue *queue);

/* The first of the lanes that a record of `lane`, which is not in the queue, may have to wait for; or NULL. */
struct lane_state *queue_rival(const struct lane_queue *queue, const struct lane_state *lane, bool is_shared);

/* Below 0 if `a` must go first, above 0 if `b` must, and 0 if either may. */
int queue_compare(const struct lane_state *a, const struct lane_state *b);

#endif
