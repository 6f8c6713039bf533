/* The marks view: how often each mark came, and when. */
#include "tool/output/views/grouped.h"

struct mark_row {
    struct group group;
    int64_t count;
    int64_t first_ns;
    int64_t last_ns;
};

static void count_mark(void *groups, const struct point *mark)
{
    struct mark_row *row = groups_row(groups, mark->label, mark->attributes);
    row->first_ns = row->count ? MIN(row->first_ns, mark->time_ns) : mark->time_ns;
    row->last_ns = row->count++ ? MAX(row->last_ns, mark->time_ns) : mark->time_ns;
}

static void write_figures(struct table *table, const void *item)
{
    const struct mark_row *row = item;
    table_integer(table, row->count);
    table_moment(table, row->first_ns);
    table_moment(table, row->last_ns);
}

static bool write_marks(struct report *report, GError **error)
{
    static const struct column figures[] = { { "count", "Count", 0 },
                                             { "first_ns", "First", 1 },
                                             { "last_ns", "Last", 2 } };
    static const struct grouped_table layout = {
        "marks", "Mark", figures, G_N_ELEMENTS(figures), sizeof(struct mark_row), NULL, write_figures
    };
    return report_walk_groups(report, (struct visitor){ .mark = count_mark }, &layout, error);
}

const struct view marks_view = { "marks", OPTION_TOP | OPTION_GROUP_BY, "count|first|last|name", write_marks };
