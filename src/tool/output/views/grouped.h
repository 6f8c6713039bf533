/* Views that have a row for each name, or with --group-by for each group of its events. */
#ifndef LAPSE_OUTPUT_VIEWS_GROUPED_H
#define LAPSE_OUTPUT_VIEWS_GROUPED_H

#include "tool/analyze/groups.h"
#include "tool/output/report.h"

struct grouped_table {
    const char *key;              /* in JSON */
    const char *title;            /* of the column of names */
    const struct column *figures; /* the columns after the name and the group */
    size_t figure_count;
    size_t row_bytes;         /* a row starts with a `struct group` */
    GDestroyNotify clear_row; /* or NULL */
    void (*write_figures)(struct table *table, const void *row);
};

/* Walks, with a `struct groups` as the visitor's context, and writes the rows that the visitor filled in. */
bool report_walk_groups(struct report *report, struct visitor visitor, const struct grouped_table *layout,
                        GError **error);

/* The second half of that. */
void report_write_groups(struct report *report, const struct groups *groups, const struct grouped_table *layout);

#endif
