/* A view of `lapse report` as typed rows: those that it would write as CSV. */
#ifndef LAPSE_OUTPUT_TABLES_VIEW_ROWS_H
#define LAPSE_OUTPUT_TABLES_VIEW_ROWS_H

#include "tool/output/report.h"
#include "tool/output/tables/schema.h"

struct view_rows {
    struct table_schema schema; /* a column has the type of the cells that are in it */
    GArray *columns;            /* of struct table_column */
    GArray *data;               /* of union datum, row after row */
    GStringChunk *texts;
};

/* Returns false with `error` set. Either way, clear the rows afterwards. */
bool view_rows_read(struct view_rows *rows, struct selection *selection, const struct report_options *options,
                    GError **error);
void view_rows_clear(struct view_rows *rows);

#endif
