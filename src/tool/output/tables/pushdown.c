#include "tool/output/tables/pushdown.h"

/* These follow from a row's own events and those between them. An id counts all that came before, a wait is worked out
 * from earlier readings too, and a turn has its attributes from its span. */
static bool is_same_in_any_window(enum table_id table, const struct table_column *column)
{
    static const char *const of_scopes[] = { "domain",  "name",  "file", "line",  "start_ns", "end_ns",  "duration_ns",
                                             "self_ns", "depth", "kind", "track", "open",     "clipped", NULL };
    if (table == SCOPES_TABLE)
        return g_strv_contains(of_scopes, column->name);
    return (table == MARKS_TABLE || table == SAMPLES_TABLE) && column->type != DATUM_ID;
}

/* A window cuts the scopes that cross it. It is a nanosecond wider than the bounds, so that those then fail them. A
 * latest start says nothing of where a scope ends. */
static void narrow_window(enum table_id table, const struct row_filter *filter, struct filter *window)
{
    int64_t least = row_filter_bounds(filter, table == SCOPES_TABLE ? "start_ns" : "time_ns").least;
    int64_t most = row_filter_bounds(filter, table == SCOPES_TABLE ? "end_ns" : "time_ns").most;
    if (least > 1)
        window->from_ns = MAX(window->from_ns, least - 1);
    if (most >= 0 && most < INT64_MAX)
        window->to_ns = MIN(window->to_ns, most + 1);
}

void push_down(enum table_id table, uint32_t columns, const struct row_filter *filter, struct row_sink *sink,
               struct selection *selection)
{
    const struct table_schema *schema = &table_schemas[table];
    LAPSE_ASSERT(schema->column_count <= 32);
    columns |= row_filter_columns(filter);
    sink->tables = 1U << table;
    sink->ignores_ids = sink->ignores_attributes = true;
    /* What these do depends on where the window is, or on what came before it. */
    bool may_narrow = !selection->filter.last_ns && !selection->filter.inside && !selection->filter.categories &&
                      !selection->subtracts_overhead;
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct table_column *column = &schema->columns[i];
        if (!(columns >> i & 1))
            continue;
        sink->ignores_ids &= column->type != DATUM_ID && column->type != DATUM_SPARSE_ID;
        sink->ignores_attributes &= column->type != DATUM_COLOR && !g_str_equal(column->name, "category");
        may_narrow &= is_same_in_any_window(table, column);
    }
    if (may_narrow)
        narrow_window(table, filter, &selection->filter);
}
