/* How a thread hands a full chunk to `lapse record`, which appends it to the file in the thread's stead.
 *
 * The queue is a file that both map. It only says where a chunk lies: the chunk stays a live block of the trace, and
 * its thread leaves it alone until `lapse record` has appended a copy and set LAPSE_BLOCK_COPIED on it. So nothing is
 * lost, and nobody waits, if either side stops or dies at any point. */
#ifndef LAPSE_RUN_QUEUE_H
#define LAPSE_RUN_QUEUE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { LAPSE_QUEUE_SLOTS = 512 };

/* Opens the file. A program may hold another release's recorder, so a new layout takes a new number. */
#define LAPSE_QUEUE_MAGIC UINT64_C(0x3165756575715350)

struct lapse_full_chunk {
    uint64_t stream_id;
    uint64_t offset; /* of its header, in the stream's own file */
    uint32_t process_id;
    uint32_t padding;
};

enum lapse_queue_state { LAPSE_QUEUE_EMPTY, LAPSE_QUEUE_FILLING, LAPSE_QUEUE_FULL };

struct lapse_queue {
    uint64_t magic;
    atomic_uint next; /* where the next search for an empty slot starts */
    uint32_t padding;
    atomic_uint states[LAPSE_QUEUE_SLOTS];
    struct lapse_full_chunk chunks[LAPSE_QUEUE_SLOTS];
};

/* Any thread of any process may call this. Returns false if the queue is too full. */
static inline bool lapse_queue_put(struct lapse_queue *queue, struct lapse_full_chunk chunk)
{
    enum { TRIES = 8 };
    for (int i = 0; i < TRIES; i++) {
        unsigned slot = queue->next++ % LAPSE_QUEUE_SLOTS, empty = LAPSE_QUEUE_EMPTY;
        if (atomic_compare_exchange_strong(&queue->states[slot], &empty, LAPSE_QUEUE_FILLING)) {
            queue->chunks[slot] = chunk;
            queue->states[slot] = LAPSE_QUEUE_FULL;
            return true;
        }
    }
    return false;
}

/* For the one consumer. Takes the first chunk from `*slot` on, and returns false if there is none. */
static inline bool lapse_queue_take(struct lapse_queue *queue, unsigned *slot, struct lapse_full_chunk *chunk)
{
    for (unsigned i = 0; i < LAPSE_QUEUE_SLOTS; i++, *slot = (*slot + 1) % LAPSE_QUEUE_SLOTS) {
        if (queue->states[*slot] == LAPSE_QUEUE_FULL) {
            *chunk = queue->chunks[*slot];
            queue->states[*slot] = LAPSE_QUEUE_EMPTY;
            return true;
        }
    }
    return false;
}

#endif
