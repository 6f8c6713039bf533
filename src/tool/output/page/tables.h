/* The page's table of scopes, what it shows for a chosen row, and its list of marks. */
#ifndef LAPSE_OUTPUT_PAGE_TABLES_H
#define LAPSE_OUTPUT_PAGE_TABLES_H

#include "tool/output/page/dictionary.h"
#include "tool/output/page/overview.h"

/* Writes the members "scopes", "scopes_left_out", "details" and "marks". What does not fit in the allowance is the
 * names with the least time, and the rarest marks. Returns how many names have details. */
uint32_t write_tables(json_writer *json, const struct overview *overview, struct dictionary *dictionary,
                      size_t allowance_bytes);

/* Writes the member "problems". */
void write_problems(json_writer *json, const struct model *model);

/* Writes a `Usage`, unless it is unknown. */
void write_usage(json_writer *json, const struct usage_figures *figures);

/* Writes a `Histogram` whose bins cover the given durations, which must hold all of the distribution's. */
void write_duration_bins(json_writer *json, const struct distribution *durations, int64_t min_ns, int64_t max_ns);

#endif
