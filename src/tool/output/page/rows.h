/* All the rows of a timeline, kept within an allowance by raising the grain that they share. */
#ifndef LAPSE_OUTPUT_PAGE_ROWS_H
#define LAPSE_OUTPUT_PAGE_ROWS_H

#include "tool/output/json.h"
#include "tool/output/page/series.h"

#include <glib.h>
#include <stdio.h>

/* As `Kind` in viewer/src/data.ts. A thread owns the kinds before ROW_RANGES, and a process the rest. */
enum row_kind {
    ROW_CPU,
    ROW_BLOCKED,
    ROW_PREEMPTED,
    ROW_MARKS,
    ROW_FLOWS,
    ROW_SCOPES, /* the key is the depth */
    ROW_WAITS,
    ROW_HOLDS,
    ROW_STALLS,
    ROW_INTERVALS,
    ROW_SAMPLES,
    ROW_RANGES, /* the key is the domain's text */
    ROW_SPANS,
    ROW_TRACK, /* for this and the next, the key is a name of the page's */
    ROW_COUNTER,
    ROW_KINDS,
};

struct row_id {
    uint32_t kind;
    uint32_t owner;
    uint32_t key;
};

enum { RECENT_ROWS = 1024 };

struct rows {
    struct grain grain;
    GPtrArray *all;
    GHashTable *by_id;
    struct row *recent[RECENT_ROWS];
    size_t most;
};

/* Limits the number of rows, so that their fixed cost stays within `allowance_bytes`. */
void rows_init(struct rows *rows, size_t allowance_bytes);
void rows_clear(struct rows *rows);

/* Finds or adds a row. Returns NULL if there is no room for another. */
struct series *rows_find(struct rows *rows, struct row_id id);

/* An upper bound on what the rows take in the page. */
size_t rows_bytes(const struct rows *rows);

/* Raises the grain until the rows take well under `allowance_bytes`. No piece is longer than `span_ns`. */
void rows_shrink(struct rows *rows, size_t allowance_bytes, uint64_t span_ns);

/* After the last piece, call these in order. The second writes the member "series", and the third the bytes in base64.
 */
void rows_finish(struct rows *rows);
void rows_append(const struct rows *rows, json_writer *json);
void rows_write(const struct rows *rows, FILE *out);

#endif
