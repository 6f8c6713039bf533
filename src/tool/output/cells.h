/* What table.c, which takes rows and writes them for programs, shares with layout.c, which lays them out for people. */
#ifndef LAPSE_OUTPUT_CELLS_H
#define LAPSE_OUTPUT_CELLS_H

#include "tool/output/table.h"

#include <glib.h>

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
