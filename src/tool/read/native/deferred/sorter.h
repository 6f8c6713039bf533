/* Sorts deferred events by thread and time, in memory that hardly grows with their number.
 *
 * It is an external merge sort. Each load of events is sorted and spooled, which gives every thread in it a *run*.
 * A thread's events are then read by merging its runs. */
#ifndef LAPSE_READ_NATIVE_DEFERRED_SORTER_H
#define LAPSE_READ_NATIVE_DEFERRED_SORTER_H

#include "tool/read/event.h"
#include "tool/read/native/deferred/spool.h"

struct sorted_event {
    int64_t start_ns;
    int64_t end_ns; /* the same as the start, unless it is a scope or an interval */
    double amount;  /* of a counter's sample */
    int64_t order;  /* decides between equal times */
    uint64_t attributes_offset;
    uint32_t attributes_bytes; /* 0 if it has none */
    uint32_t label;
    uint32_t thread;
    uint32_t kind; /* an `enum event_kind`; EVENT_BEGIN for a whole scope */
};

/* Zero-initialise it. */
struct sorter {
    GError *error; /* once set, what it gives out means nothing */
    struct spool events;
    struct spool attributes;
    GArray *load;      /* the events that are not yet spooled */
    GPtrArray *runs;   /* for each thread, a GArray of its runs, or NULL */
    GByteArray *spare; /* for packing attributes */
    int64_t count;
};

void sorter_clear(struct sorter *sorter);

/* Copies a deferred event, as one of `event->thread`. */
void sorter_add(struct sorter *sorter, const struct event *event);
/* Call this once, between the last addition and the first reading. */
void sorter_finish(struct sorter *sorter);

/* One thread's events, by their start. Of two that start together, the one that encloses the other is first. */
struct sorted_queue {
    struct run_cursor *heap;
    size_t count;
};

void sorted_queue_open(struct sorted_queue *queue, struct sorter *sorter, uint32_t thread);
void sorted_queue_close(struct sorted_queue *queue);

/* NULL at the end. It is valid until the queue changes. */
const struct sorted_event *sorted_queue_peek(const struct sorted_queue *queue);
void sorted_queue_pop(struct sorted_queue *queue, struct sorter *sorter);

/* The event's attributes as one allocation, for g_free(); or NULL. */
struct attributes *sorter_attributes(struct sorter *sorter, const struct sorted_event *event);

#endif
