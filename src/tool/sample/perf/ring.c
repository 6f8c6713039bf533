#include "tool/sample/perf/ring.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t control_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

bool perf_ring_map(struct perf_ring *ring, int event, size_t bytes)
{
    void *mapped = mmap(NULL, control_bytes() + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    *ring = (struct perf_ring){ .control = mapped == MAP_FAILED ? NULL : mapped, .bytes = bytes };
    return ring->control;
}

void perf_ring_unmap(struct perf_ring *ring)
{
    if (ring->control)
        munmap(ring->control, control_bytes() + ring->bytes);
    *ring = (struct perf_ring){ 0 };
}

size_t perf_ring_look(struct perf_ring *ring)
{
    /* Acquire, paired with the kernel's barrier before it moves the head: the records up to there are whole. */
    if (ring->control)
        ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    return ring->bytes - (size_t)(ring->head - ring->tail);
}

/* Records are made of aligned words, so no word wraps round. */
static const void *at(const struct perf_ring *ring, uint64_t position)
{
    return (const char *)ring->control + ring->control->data_offset + (position & (ring->bytes - 1));
}

const struct perf_event_header *perf_ring_peek(const struct perf_ring *ring)
{
    return ring->tail < ring->head ? at(ring, ring->tail) : NULL;
}

uint64_t perf_ring_word(const struct perf_ring *ring, size_t offset)
{
    return *(const uint64_t *)at(ring, ring->tail + offset);
}

const void *perf_ring_record(const struct perf_ring *ring, void *spare)
{
    const struct perf_event_header *header = at(ring, ring->tail);
    size_t before_end = ring->bytes - (ring->tail & (ring->bytes - 1));
    if (header->size <= before_end)
        return header;
    memcpy(mempcpy(spare, header, before_end), at(ring, 0), header->size - before_end);
    return spare;
}

void perf_ring_advance(struct perf_ring *ring)
{
    ring->tail += ((const struct perf_event_header *)at(ring, ring->tail))->size;
    /* Release, paired with the kernel's reading of the tail: it overwrites nothing that is still being read. */
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}
