/* The page's table of scopes, what it shows for a chosen row, and its list of marks. */
#ifndef LAPSE_OUTPUT_PAGE_TABLES_H
#define LAPSE_OUTPUT_PAGE_TABLES_H

#include "tool/analyze/overview.h"
#include "tool/output/page/dictionary.h"

/* Writes the members "scopes", "scopes_left_out", "details" and "marks". What does not fit
 * in the allowance is the names with the least time, and the rarest marks. */
void write_tables(json_writer *json, const struct model *model, const struct overview *overview,
                  struct dictionary *dictionary, size_t allowance_bytes);

#endif
