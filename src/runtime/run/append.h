/* Adds blocks to a trace's file, which several threads and processes may be doing at once. Each claims its space by
 * moving a shared offset, and writes with no lock. A write that fails leaves only padding behind.
 * These return 0 or a negative errno value. */
#ifndef LAPSE_RUN_APPEND_H
#define LAPSE_RUN_APPEND_H

#include "format/format.h"

#include <stdbool.h>

/* Blocks start at multiples of this, so that no header lies across two pages and a kill can't tear one. */
enum { LAPSE_BLOCK_ALIGNMENT = 64 };

static inline uint64_t lapse_block_aligned(uint64_t bytes)
{
    return (bytes + LAPSE_BLOCK_ALIGNMENT - 1) & ~(uint64_t)(LAPSE_BLOCK_ALIGNMENT - 1);
}

/* What stream/eviction.c keeps about the process of a ring's file. */
struct lapse_ring_fate {
    uint32_t boot;       /* a hash of the boot id, set once the file is locked; 0 if it must never be evicted */
    uint8_t is_finished; /* the recording stopped in good order */
    /* Another process fills in the rest, once it finds that this one has ended. */
    uint8_t has_open_scopes;
    uint64_t noticed_ns; /* on the wall clock */
    uint64_t last_ticks;
    uint64_t finished_events;
};

/* The live block that opens a stream's own file. */
struct lapse_status_block {
    struct lapse_block header;
    struct lapse_status status;
    _Atomic uint64_t open_losses; /* see LAPSE_OPEN_LOSS_COUNT */
    /* These lie past the block's length, so only writers see them. */
    _Atomic uint64_t end; /* where the next block goes */
    struct lapse_ring_fate fate;
    /* For a ring in the run file, which has no lock of its own to show that its process lives. */
    uint64_t process_id_namespace;
    uint32_t process_id;
    _Atomic uint64_t unclaimed_id; /* the stream's, set last; 0 while another process tallies or evicts it */
};

/* Seals `header` for the content, and writes both. */
int lapse_append_sealed(int descriptor, _Atomic uint64_t *end, struct lapse_block header, const void *stored,
                        uint32_t stored_bytes);

/* Adds an unused live block of `bytes`, with its header, and sets `*offset` to where it starts. */
int lapse_append_live(int descriptor, _Atomic uint64_t *end, uint64_t stream_id, enum lapse_block_kind kind,
                      uint32_t bytes, uint64_t *offset);

/* Reads the first sound header at or after `*offset`, and moves `*offset` to it. Returns false at the file's end. */
bool lapse_append_next_header(int descriptor, uint64_t *offset, struct lapse_block *header);

/* Turns a live block that nobody writes any more into padding, which lapse_append_reuse() may take. */
int lapse_append_free(int descriptor, uint64_t offset, uint32_t size);

/* As lapse_append_live(), in a freed block of just that size at or after `*offset`. Returns false if there is none. */
bool lapse_append_reuse(int descriptor, uint64_t stream_id, enum lapse_block_kind kind, uint32_t bytes,
                        uint64_t *offset);

#endif
