/* Sorts deferred events, or samples, by thread and time. Each thread is a part of one record sorter. */
#ifndef LAPSE_READ_NATIVE_DEFERRED_SORTER_H
#define LAPSE_READ_NATIVE_DEFERRED_SORTER_H

#include "tool/read/event.h"
#include "tool/read/sorting/record_sorter.h"

struct sorted_event {
    int64_t start_ns;
    int64_t end_ns;            /* the same as the start, unless it is a scope or an interval */
    double amount;             /* of a counter's sample */
    int64_t order;             /* decides between equal times */
    uint32_t attributes_bytes; /* of its tail; 0 if it has none */
    uint32_t label;
    uint32_t thread;
    uint32_t kind; /* an `enum event_kind`; EVENT_BEGIN for a whole scope */
};

/* Zero-initialise it, and do not move it. */
struct sorter {
    GError *error; /* once set, what it gives out means nothing */
    struct spool spool;
    struct record_sorter records;
    GByteArray *spare; /* for packing attributes */
};

void sorter_clear(struct sorter *sorter);

/* Copies a deferred event, as one of `event->thread`. */
void sorter_add(struct sorter *sorter, const struct event *event);
/* Call this once, between the last addition and the first reading. */
void sorter_finish(struct sorter *sorter);

/* A reader of `records` then gives a thread's sorted_events by their start. Of two that start together, the one that
 * encloses the other is first. This returns the attributes of one, as one allocation for g_free(); or NULL. */
struct attributes *sorted_event_attributes(const struct sorted_event *event);

#endif
