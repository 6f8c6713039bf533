/* The column that --group-by adds to a view. */
#ifndef LAPSE_OUTPUT_VIEWS_GROUP_COLUMN_H
#define LAPSE_OUTPUT_VIEWS_GROUP_COLUMN_H

#include "tool/analyze/groups.h"
#include "tool/output/report.h"

/* Without --group-by it is left out of every format, though its cell must still be filled. */
struct column group_column(const struct report *report);

void table_group(struct table *table, const struct model *model, const struct groups *groups,
                 const struct group *group);

/* Says so if no event had the field, category or colour. */
void report_empty_grouping(struct report *report, const struct groups *groups);

#endif
