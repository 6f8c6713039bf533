/* Works out how little of a trace a query of one table needs. */
#ifndef LAPSE_OUTPUT_TABLES_PUSHDOWN_H
#define LAPSE_OUTPUT_TABLES_PUSHDOWN_H

#include "tool/output/tables/row_filter.h"
#include "tool/output/tables/rows.h"

/* Sets what the sink wants and ignores, and may narrow the selection's window. The rows that pass `filter` stay as they
 * were in the `columns`, which has a bit for each that is wanted. Call it before selection_prepare(). */
void push_down(enum table_id table, uint32_t columns, const struct row_filter *filter, struct row_sink *sink,
               struct selection *selection);

#endif
