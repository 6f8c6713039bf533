/* One processor's buffer of records from perf_event_open(2). */
#ifndef LAPSE_SAMPLE_PERF_RING_H
#define LAPSE_SAMPLE_PERF_RING_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LONGEST_PERF_RECORD = 1 << 16 };

struct perf_ring {
    struct perf_event_mmap_page *control; /* NULL until it is mapped */
    size_t bytes;
    uint64_t tail; /* of the next record */
    uint64_t head; /* as of perf_ring_look() */
};

/* `bytes` is a power of 2. Returns false with errno set. */
bool perf_ring_map(struct perf_ring *ring, int event, size_t bytes);
void perf_ring_unmap(struct perf_ring *ring);

/* Takes note of the records that have come, and returns how much room is left. */
size_t perf_ring_look(struct perf_ring *ring);

/* The header of the next record, or NULL. */
const struct perf_event_header *perf_ring_peek(const struct perf_ring *ring);
/* The 8 bytes at that offset in the next record. */
uint64_t perf_ring_word(const struct perf_ring *ring, size_t offset);
/* The next record in one piece. If it wraps round, it is copied to `spare`, of LONGEST_PERF_RECORD bytes. */
const void *perf_ring_record(const struct perf_ring *ring, void *spare);
/* Gives its space back to the kernel. */
void perf_ring_advance(struct perf_ring *ring);

#endif
