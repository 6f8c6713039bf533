/* The page's table of scopes, what it shows for a chosen row, and its list of marks. */
#ifndef LAPSE_OUTPUT_PAGE_TABLES_H
#define LAPSE_OUTPUT_PAGE_TABLES_H

#include "tool/analyze/survey.h"
#include "tool/output/page/dictionary.h"

/* Appends the members "scopes", "scopes_left_out", "details" and "marks", each followed by a comma. What does not fit
 * in the allowance is the names with the least time, and the rarest marks. */
void append_tables(GString *out, const struct model *model, const struct survey *survey, struct dictionary *dictionary,
                   size_t allowance_bytes);

#endif
