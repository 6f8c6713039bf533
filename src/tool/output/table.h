/* Rows and columns, written as text, CSV, JSON or Markdown, so that each view says only what is in its table.
 * Names are escaped here, for each format. Text picks units and fits the width; the others hold plain nanoseconds. */
#ifndef LAPSE_OUTPUT_TABLE_H
#define LAPSE_OUTPUT_TABLE_H

#include "tool/analyze/distribution.h"
#include "tool/output/json.h"
#include "tool/output/layout.h"

/* By the names that --format takes. Any other name leaves `*format` alone, and gives false. */
bool table_format_named(const char *name, enum table_format *format);

struct row_taker {
    /* It is called first with no row, for the header. */
    void (*take)(void *context, const struct column *columns, size_t count, const struct cell *row);
    void *context;
};

struct table;

/* JSON is an array of objects, with nothing around it. CSV and JSON rows are written as they come. */
struct table *table_begin(FILE *out, const struct table_style *style, const struct column *columns, size_t count);

/* Before the first cell: holds the rows back, sorts them by a column, and keeps the `top` first, or all if that is 0.
 * Numbers descend and texts ascend. */
void table_rank(struct table *table, size_t column, uint64_t top);

/* Each fills the next cell, and the last cell of a row ends it. */
void table_text(struct table *table, const char *text);
void table_integer(struct table *table, int64_t number);
void table_real(struct table *table, double number);
void table_duration(struct table *table, double duration_ns);
void table_nanoseconds(struct table *table, int64_t duration_ns); /* a duration that is exact past 2^53 */
void table_percent(struct table *table, double percent);
void table_moment(struct table *table, int64_t time_ns); /* text gives seconds, to the microsecond */
void table_boolean(struct table *table, bool truth);
void table_json(struct table *table, const json_writer *json, const char *text); /* the other formats show `text` */
void table_null(struct table *table);
void table_integer_or_null(struct table *table, int64_t number, bool is_known);
/* No durations have no mean and no percentiles, so for people this leaves their cells blank, and returns true. JSON and
 * CSV have always had zeros there. */
bool table_blank_statistics(struct table *table, const struct distribution *durations, size_t cells);
/* Four cells: the mean, the median, the 99th percentile and the maximum. */
void table_mean_to_max(struct table *table, const struct distribution *durations);

/* Writes what is left, and frees the table. */
void table_end(struct table *table);

#endif
