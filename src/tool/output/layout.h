/* The columns and cells of a table, and their layout as text or Markdown. */
#ifndef LAPSE_OUTPUT_LAYOUT_H
#define LAPSE_OUTPUT_LAYOUT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum table_format { TABLE_TEXT, TABLE_JSON, TABLE_CSV, TABLE_MARKDOWN };

struct row_taker;

struct table_style {
    enum table_format format;
    unsigned width; /* of the terminal; 0 for no limit */
    bool color;
    bool keeps_full_names;         /* C++ names are not made shorter for people */
    const struct row_taker *taker; /* if not NULL, it gets the rows of CSV, and the stream gets none */
};

static inline bool style_is_for_people(const struct table_style *style)
{
    return style->format == TABLE_TEXT || style->format == TABLE_MARKDOWN;
}

struct column {
    const char *key;   /* in JSON and CSV; NULL to leave the column out of them */
    const char *title; /* in text and Markdown; NULL to leave it out of them */
    /* When text is too wide the highest go first; 0 always stays. Text also leaves out an expendable column that holds
     * only nulls, empty texts and integer zeros. */
    unsigned expendable;
};

enum cell_kind {
    CELL_NULL,
    CELL_TEXT,
    CELL_JSON, /* `text` is JSON, in a JSON table */
    CELL_BOOLEAN,
    CELL_INTEGER,
    CELL_NANOSECONDS,
    CELL_MOMENT,
    CELL_REAL,
    CELL_DURATION,
    CELL_PERCENT,
};

struct cell {
    enum cell_kind kind;
    union {
        char *text;
        int64_t integer;
        double real;
    };
};

/* Writes rows as text or Markdown. Each is an array of `count` cells. A later call goes on with the same table. */
struct layout;
struct layout *layout_new(const struct table_style *style, const struct column *columns, size_t count);
void layout_write(struct layout *layout, FILE *out, struct cell *const *rows, size_t row_count);
void layout_free(struct layout *layout);

#endif
