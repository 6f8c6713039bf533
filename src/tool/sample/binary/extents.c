#include "tool/sample/binary/extents.h"

void extents_overwrite(GArray *table, const void *item)
{
    struct extent new = *(const struct extent *)item;
    guint at = new.start ? extents_up_to(table, new.start - 1) : 0;
    if (at && extent_at(table, at - 1)->end > new.end) {
        g_autofree struct extent *rest = g_memdup2(extent_at(table, at - 1), g_array_get_element_size(table));
        rest->start = new.end;
        g_array_insert_vals(table, at, rest, 1);
    }
    if (at)
        extent_at(table, at - 1)->end = MIN(extent_at(table, at - 1)->end, new.start);
    guint past = at;
    while (past < table->len && extent_at(table, past)->end <= new.end)
        past++;
    if (past < table->len)
        extent_at(table, past)->start = MAX(extent_at(table, past)->start, new.end);
    if (past > at)
        g_array_remove_range(table, at, past - at);
    g_array_insert_vals(table, at, item, 1);
}
