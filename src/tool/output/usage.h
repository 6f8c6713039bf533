/* The columns that divide a time by usage. Programs get them all, and people only those that matter. */
#ifndef LAPSE_OUTPUT_USAGE_H
#define LAPSE_OUTPUT_USAGE_H

#include "tool/analyze/usage_sum.h"
#include "tool/output/table.h"

/* What a table's rows hold. Zero-initialise it, and add every row before making the columns. */
struct usage_survey {
    int64_t longest_ns;
    int64_t notable_ns[USAGE_PARTS]; /* the most of each part, among the rows in which it is a fair share */
    const char *sort; /* a key of --sort that is one of these columns, which people then see too; or NULL */
    bool has_any;
    bool has_only_cpu; /* some row has waits of an unknown kind that are a fair share */
};

void usage_survey_add(struct usage_survey *survey, const struct usage_figures *row);

enum { USAGE_COLUMNS = USAGE_PARTS + 1 };

/* The columns for table_usage(). CSV has them only if some row has usage. */
void usage_columns(struct column columns[USAGE_COLUMNS], const struct usage_survey *survey,
                   const struct table_style *style);

/* Fills those cells, with each figure divided by `iterations`, if that is over 1. */
void table_usage(struct table *table, const struct usage_figures *row, uint64_t iterations);

#endif
