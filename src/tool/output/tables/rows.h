/* Makes the rows of the tables in schema.h from a trace, in memory that doesn't follow their number. */
#ifndef LAPSE_OUTPUT_TABLES_ROWS_H
#define LAPSE_OUTPUT_TABLES_ROWS_H

#include "tool/analyze/walk.h"
#include "tool/output/tables/schema.h"

#define ALL_TABLES ((1U << TABLE_COUNT) - 1)

struct row_sink {
    void *context;
    void (*take)(void *context, const struct table_rows *rows);
    const bool *stop; /* as a visitor's */
    uint32_t tables;  /* a bit for each that is wanted */
    /* These two save work, and leave nonsense in those columns. */
    bool ignores_ids;        /* of the type DATUM_ID */
    bool ignores_attributes; /* `category` and `color` */
};

/* Under the same filters, a row has the same ids whichever tables are wanted. */
bool rows_read(struct selection *selection, const struct row_sink *sink, GError **error);

#endif
