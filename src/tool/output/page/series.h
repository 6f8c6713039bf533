/* One row of the timeline, as the bytes that go into the page. viewer/src/timeline/pieces.ts reads them.
 *
 * A row is a list of *pieces*. A piece is one event, or a run of neighbouring events that together last less than the
 * *grain*, and are drawn as density. Raising the grain makes a row smaller, down to one run between pinned pieces.
 *
 * In the numbers of docs/format.md, a piece is:
 *     u look * 4, + 2 for a run, + 1 with flags;  s its start less the end of the piece before;  u its length
 *     with flags:     u flags; with PIECE_FIELDS, a text that holds the fields
 *     for a run:      u events, u the sum of their lengths
 *     or if partial:  u its busy time
 *     for a counter:  its last value; for a run, then its lowest and highest
 * A value is an s of twice a whole number, or an s of 1 and then an f64. */
#ifndef LAPSE_OUTPUT_PAGE_SERIES_H
#define LAPSE_OUTPUT_PAGE_SERIES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum piece_flag {
    PIECE_PINNED = 1, /* never joins a run */
    PIECE_FIELDS = 2,
    PIECE_OPEN = 4,
    PIECE_LOST = 8,
    PIECE_CLIPPED = 16,
    PIECE_FAILED = 32,       /* a wait that did not get the lock */
    PIECE_MIXED = 64,        /* a run of several looks; it has the one that took most of the time */
    PIECE_NOT_ALL_CPU = 128, /* in a page that has usage: a call that is not known to have run throughout */
    PIECE_PARTIAL = 256,     /* it is no run, and yet was busy for less than its length */
};

enum { SERIES_MAX_RUN_BYTES = 80 };

struct piece {
    int64_t start_ns;
    int64_t end_ns;
    uint64_t events;
    uint64_t busy_ns;
    uint32_t look;
    uint32_t flags;
    double last; /* these three for a counter */
    double lowest;
    double highest;
    const uint8_t *fields;
    size_t field_bytes;
};

/* What the rows of one timeline share. */
struct grain {
    int64_t ns;
    bool is_bare; /* the last resort: fields are dropped, and pinned pieces merge too */
    size_t bytes; /* in all rows, but for each one's unfinished run */
    /* `savings[n]` is the size of the pieces that a grain of 2^n would be the first to merge into their predecessors.
     */
    size_t savings[64];
};

/* Zero-initialised, it is empty. */
struct series {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
    uint32_t pieces;
    bool is_counter;
    /* The last piece, which may yet grow. */
    struct piece tail;
    bool tail_has_grown;
    size_t tail_offset;
    int64_t before_tail_ns;
    double tail_lead_ns; /* the margin by which its look is winning the vote */
};

/* Adds the piece to the row's last one and returns true, if the grain allows. The fields are not needed for that. */
bool series_absorb(struct series *series, const struct piece *piece, const struct grain *grain);
void series_append(struct series *series, const struct piece *piece, struct grain *grain);

/* Brings `bytes` up to date with the last piece. */
void series_finish(struct series *series, struct grain *grain);

/* Encodes a finished row again at a coarser grain, and adds it to that grain's totals, which the caller has reset. */
void series_coarsen(struct series *series, struct grain *grain);

void series_clear(struct series *series);

#endif
