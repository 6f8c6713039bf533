/* A trace's tables and views, through Apache Arrow's C stream interface. It goes with <lapse/report.h>, on the same
 * terms, and needs no Arrow library. */
#ifndef LAPSE_REPORT_ARROW_H
#define LAPSE_REPORT_ARROW_H

#include <lapse/report.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Arrow's specification fixes these structs, and the guards that let any number of headers declare them. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};
#endif

enum lapse_report_table_flag {
    /* The stream ends with EIO if it met a damaged block or a cut file. By default those are only problems. */
    LAPSE_REPORT_REFUSE_DAMAGE = 1
};

/* A test of one column of a table. A null passes none. Ids, colours, and a field's value can't be tested. */
struct lapse_report_condition {
    const char *column;
    const char *const *patterns; /* for text, which must match one. They take `*` and `?`, and end with NULL */
    int64_t least;               /* if there are no patterns: an integer must be from this */
    int64_t most;                /* to this, inclusive */
};

/* What a stream gives. Zero always means the default. Append only, and leave no padding. */
struct lapse_report_table {
    uint64_t size;              /* set by LAPSE_REPORT_TABLE() */
    const char *name;           /* a table of docs/sql.md. Default: the view that the options choose, as in CSV */
    const char *const *columns; /* these alone, in this order, ending with NULL */
    uint64_t batch_rows;        /* at most. Default: 65,536. A batch also ends at about 16 MiB of text */
    uint32_t trace_number;      /* below 2^23. Streams with different numbers have different ids */
    uint32_t flags;             /* of `enum lapse_report_table_flag` */
    /* For a named table: only the rows that pass all of these, which end with one whose `column` is NULL. Unlike the
     * options' filters, they change nothing in those rows. */
    const struct lapse_report_condition *conditions;
};

#define LAPSE_REPORT_TABLE(...)                                \
    {                                                          \
        .size = sizeof(struct lapse_report_table), __VA_ARGS__ \
    }

/* The name of each table in turn, from 0; then NULL. */
LAPSE_API const char *lapse_report_table_name(size_t index);

/* The columns of a named table, which are the same for every trace. The caller releases `out`. */
LAPSE_API int lapse_report_table_schema(const struct lapse_report_table *table, struct ArrowSchema *out);

/* Makes a stream of the rows that pass the options' filters. The caller releases `out`, at any point. Neither
 * `options` nor `table` is used after the call returns. The stream and its batches may outlive the report.
 *
 * A view is worked out during the call, and held whole. A named table is read from the first get_next() on, by a thread
 * that stays two batches ahead and takes no signal. Under the same
 * filters, the ids in one table refer to the rows of another.
 *
 * Several streams may be read at once, from any threads. If the inputs are anything but packed files that have not
 * changed, they take turns: a stream that has begun then reads all its remaining rows into memory as soon as another
 * stream or call needs the trace. In that case get_next() also counts as a use of the report, for lapse_report_write()
 * and the visits of events, nodes and functions. */
LAPSE_API int lapse_report_stream(struct lapse_report *report, const struct lapse_report_options *options,
                                  const struct lapse_report_table *table, struct ArrowArrayStream *out);

/* For Python: the destructor of a PyCapsule that holds a stream from malloc(). It releases and frees that. */
LAPSE_API void lapse_report_destroy_capsule(void *capsule);

#ifdef __cplusplus
}
#endif

#endif
