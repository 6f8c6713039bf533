/* Writes a table of groups: the name, the group's value, and then the view's own figures. */
#include "tool/output/views/grouped.h"

#include "tool/output/labels.h"
#include "tool/output/text.h"

static void table_group(struct table *table, const struct groups *groups, const struct group *group)
{
    g_autoptr(GString) text = g_string_new(group->is_overflow ? "(all other values)" : "");
    if (group->value.type && groups->kind == GROUP_FIELD) {
        g_autoptr(json_writer) json = json_new(JSON_SPACED);
        json_value(json, NULL, &group->value);
        append_value(text, &group->value);
        table_json(table, json, text->str);
        return;
    }
    if (group->value.type && groups->kind == GROUP_SITE)
        append_site(text, groups->model, (uint32_t)group->value.as.u64);
    else if (group->value.type && groups->kind == GROUP_COLOR)
        append_color(text, (uint32_t)group->value.as.u64);
    else if (group->value.type)
        append_value(text, &group->value);
    table_text(table, text->len ? text->str : NULL);
}

void report_write_groups(struct report *report, const struct groups *groups, const struct grouped_table *layout)
{
    const char *key = report->options->group_by;
    const struct column leading[] = { NAME_COLUMNS(layout->title), { key ? "group" : NULL, key ? "Group" : NULL, 0 } };
    g_autoptr(GArray) columns = g_array_new(false, false, sizeof(struct column));
    g_array_append_vals(columns, leading, G_N_ELEMENTS(leading));
    g_array_append_vals(columns, layout->figures, (guint)layout->figure_count);
    struct table *table =
        report_ranked_table(report, layout->key, &g_array_index(columns, struct column, 0), columns->len);
    bool has_values = false;
    for (guint i = 0; i < groups->rows->len; i++) {
        const struct group *group = groups->rows->pdata[i];
        has_values |= group->value.type != LAPSE_TYPE_NONE;
        table_name(table, report->model, group->name);
        table_group(table, groups, group);
        layout->write_figures(table, group);
    }
    table_end(table);
    if (key && groups->rows->len && !has_values)
        report_line(report, "None of these has '%s'. --view slowest shows what they have.", key);
}

bool report_walk_groups(struct report *report, struct visitor visitor, const struct grouped_table *layout,
                        GError **error)
{
    struct groups groups;
    groups_init(&groups, report->model, report->options->group_by, layout->row_bytes, layout->clear_row);
    visitor.context = &groups;
    visitor.ignores_attributes = !report->options->group_by;
    bool is_walked = walk(report->selection, &visitor, error);
    if (is_walked)
        report_write_groups(report, &groups, layout);
    groups_clear(&groups);
    return is_walked;
}
