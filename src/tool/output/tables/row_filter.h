/* Chooses among a table's finished rows. Unlike a walk's filters, it never changes what is in a row. */
#ifndef LAPSE_OUTPUT_TABLES_ROW_FILTER_H
#define LAPSE_OUTPUT_TABLES_ROW_FILTER_H

#include "tool/output/tables/schema.h"

#include <lapse/report_arrow.h>

struct row_filter;

/* Copies the conditions, which may be NULL. Returns NULL with `error` set if one does not suit the table. */
struct row_filter *row_filter_new(const struct table_schema *table, const struct lapse_report_condition *conditions,
                                  GError **error);
void row_filter_free(struct row_filter *filter);

/* A bit for each column that it looks at. */
uint32_t row_filter_columns(const struct row_filter *filter);

struct integer_bounds {
    int64_t least;
    int64_t most;
};

/* What that column must be within. They are INT64_MIN and INT64_MAX if it is not tested, or is not in the table. */
struct integer_bounds row_filter_bounds(const struct row_filter *filter, const char *column);

/* The rows that pass. They last until the next call, and no longer than those given. */
struct table_rows row_filter_apply(struct row_filter *filter, const struct table_rows *rows);

#endif
