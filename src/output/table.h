/* Rows and columns, written as text, CSV, JSON or Markdown, so that each view says only what is in its table.
 * Names are escaped here, for each format. Text picks units and fits the width; the others hold plain nanoseconds. */
#ifndef LAPSE_OUTPUT_TABLE_H
#define LAPSE_OUTPUT_TABLE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum table_format { TABLE_TEXT, TABLE_JSON, TABLE_CSV, TABLE_MARKDOWN };

struct table_style {
    enum table_format format;
    unsigned width; /* of the terminal; 0 for no limit */
    bool color;
};

struct column {
    const char *key;   /* in JSON and CSV; NULL to leave the column out of them */
    const char *title; /* in text and Markdown; NULL to leave it out of them */
    unsigned expendable; /* when text is too wide the highest go first; 0 always stays */
};

struct table;

/* JSON is an array of objects, with nothing around it. CSV and JSON rows are written as they come. */
struct table *table_begin(FILE *out, const struct table_style *style, const struct column *columns, size_t count);

/* Each fills the next cell, and the last cell of a row ends it. */
void table_text(struct table *table, const char *text);
void table_integer(struct table *table, int64_t number);
void table_real(struct table *table, double number);
void table_duration(struct table *table, double duration_ns);
void table_nanoseconds(struct table *table, int64_t duration_ns); /* a duration that is exact past 2^53 */
void table_percent(struct table *table, double percent);
void table_null(struct table *table);

/* Writes what is left, and frees the table. */
void table_end(struct table *table);

#endif
