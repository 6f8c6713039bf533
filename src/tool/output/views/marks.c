/* The marks view: how often each mark came, and when. */
#include "tool/output/labels.h"
#include "tool/output/views/group_column.h"

struct mark_row {
    struct group group;
    int64_t count;
    int64_t first_ns;
    int64_t last_ns;
};

struct marks {
    struct groups groups;
    const struct model *model;
};

static void count_mark(void *context, const struct point *mark)
{
    struct marks *marks = context;
    struct mark_row *row = groups_row(&marks->groups, marks->model, mark->label, mark->attributes);
    row->first_ns = row->count ? MIN(row->first_ns, mark->time_ns) : mark->time_ns;
    row->last_ns = row->count++ ? MAX(row->last_ns, mark->time_ns) : mark->time_ns;
}

static void write_rows(struct report *report, const struct groups *groups)
{
    const struct column columns[] = { NAME_COLUMNS("Mark"),
                                      group_column(report),
                                      { "count", "Count", 0 },
                                      { "first_ns", "First", 1 },
                                      { "last_ns", "Last", 2 } };
    struct table *table = report_ranked_table(report, "marks", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < groups->rows->len; i++) {
        const struct mark_row *row = groups->rows->pdata[i];
        table_name(table, report->model, row->group.name);
        table_group(table, report->model, groups, &row->group);
        table_integer(table, row->count);
        table_moment(table, row->first_ns);
        table_moment(table, row->last_ns);
    }
    table_end(table);
    report_empty_grouping(report, groups);
}

static bool write_marks(struct report *report, GError **error)
{
    struct marks marks = { .model = report->model };
    groups_init(&marks.groups, report->options->group_by, sizeof(struct mark_row));
    bool is_walked = walk(report->selection, &(struct visitor){ .context = &marks, .mark = count_mark }, error);
    if (is_walked)
        write_rows(report, &marks.groups);
    groups_clear(&marks.groups);
    return is_walked;
}

const struct view marks_view = { "marks", OPTION_TOP | OPTION_GROUP_BY, "count|first|last|name", write_marks };
