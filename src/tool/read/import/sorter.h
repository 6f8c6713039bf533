/* An external merge sort of records, whose memory doesn't grow with their number.
 *
 * Each few megabytes of them are sorted and written to a spool, as a *run*. Reading merges the runs. */
#ifndef LAPSE_READ_IMPORT_SORTER_H
#define LAPSE_READ_IMPORT_SORTER_H

#include "tool/read/import/record.h"
#include "tool/read/native/deferred/spool.h"

enum record_order {
    ORDER_BY_TIME,  /* then by reach, and then by serial */
    ORDER_BY_GROUP, /* then by time, then with early ends first, and then by serial */
};

struct record_sorter {
    enum record_order order;
    struct spool *spool; /* which other sorters may share */
    GError **error;      /* once it is set, nothing more is written or read */
    uint8_t *load;       /* the records that are in no run yet */
    size_t load_bytes;
    size_t load_capacity;
    size_t load_count;
    GArray *runs;
    uint64_t count;
};

void record_sorter_init(struct record_sorter *sorter, enum record_order order, struct spool *spool, GError **error);
void record_sorter_clear(struct record_sorter *sorter);

/* Copies the record, and its `attribute_bytes` from `attributes`. */
void record_sorter_add(struct record_sorter *sorter, const struct imported_record *record, const void *attributes);
/* Call this once, between the last addition and the first reading. */
void record_sorter_finish(struct record_sorter *sorter);

/* One reading of all the records. */
struct record_reader {
    const struct record_sorter *sorter;
    struct run_reader *heap;
    size_t count;
};

void record_reader_open(struct record_reader *reader, const struct record_sorter *sorter);
void record_reader_close(struct record_reader *reader);

/* NULL at the end. The record is valid until the next step. */
const struct imported_record *record_reader_peek(const struct record_reader *reader);
void record_reader_step(struct record_reader *reader);

#endif
