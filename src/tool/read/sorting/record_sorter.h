/* An external merge sort of records, whose memory hardly grows with their number.
 *
 * Each few megabytes of them are sorted and written to a spool. That gives a *run* to each *part* that they belong to,
 * such as a thread. A part is read by merging its runs. */
#ifndef LAPSE_READ_SORTING_RECORD_SORTER_H
#define LAPSE_READ_SORTING_RECORD_SORTER_H

#include "tool/read/sorting/spool.h"

#include <stdbool.h>

/* A record is a struct, its *head*, and then a *tail* of any bytes. */
struct record_order {
    size_t head_bytes;        /* a multiple of 8 */
    size_t tail_bytes_offset; /* of the uint32_t in the head that gives the tail's length */
    /* A total order, in which each part's records are together. */
    bool (*precedes)(const void *one, const void *other);
    uint32_t (*part_of)(const void *record); /* a small number. If this is NULL, all are in part 0 */
};

/* One that is all zero is empty, and needs record_sorter_init() only before an addition. */
struct record_sorter {
    const struct record_order *order;
    struct spool *spool; /* which other sorters may share */
    GError **error;      /* once it is set, nothing more is written or read */
    uint8_t *load;       /* the records that are in no run yet */
    size_t load_bytes;
    size_t load_capacity;
    size_t load_count;
    GPtrArray *parts; /* for each, a GArray of its runs */
    uint64_t count;
};

void record_sorter_init(struct record_sorter *sorter, const struct record_order *order, struct spool *spool,
                        GError **error);
void record_sorter_clear(struct record_sorter *sorter);

/* Copies a record. */
void record_sorter_add(struct record_sorter *sorter, const void *head, const void *tail);
/* Call this once, between the last addition and the first reading. */
void record_sorter_finish(struct record_sorter *sorter);

/* One reading of a part's records. */
struct record_reader {
    const struct record_sorter *sorter;
    struct run_reader *heap;
    size_t count;
};

void record_reader_open(struct record_reader *reader, const struct record_sorter *sorter, uint32_t part);
void record_reader_close(struct record_reader *reader);

/* NULL at the end. The record, whose tail follows its head, is valid until the next step. */
const void *record_reader_peek(const struct record_reader *reader);
void record_reader_step(struct record_reader *reader);

#endif
