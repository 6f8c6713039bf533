/* The marks view: how often each mark came, and when. */
#include "analyze/keys.h"
#include "output/labels.h"
#include "output/report.h"

struct mark_row {
    uint64_t name;
    int64_t count;
};

static void count_mark(void *context, const struct point *mark)
{
    struct mark_row *row = keyed_table_ensure(context, mark->name, sizeof *row);
    row->count++;
}

static bool write_marks(struct report *report, GError **error)
{
    static const struct column columns[] = { NAME_COLUMNS("Mark"), { "count", "Count", 0 } };
    g_autoptr(GHashTable) rows = keyed_table_new(g_free);
    if (!walk(report->selection, &(struct visitor){ .context = rows, .mark = count_mark }, error))
        return false;
    struct table *table = report_ranked_table(report, "marks", columns, G_N_ELEMENTS(columns));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, rows);
    for (void *item; g_hash_table_iter_next(&iterator, &item, NULL);) {
        const struct mark_row *row = item;
        table_name(table, report->model, (uint32_t)row->name);
        table_integer(table, row->count);
    }
    table_end(table);
    return true;
}

const struct view marks_view = { "marks", OPTION_TOP, "count|name", write_marks };
