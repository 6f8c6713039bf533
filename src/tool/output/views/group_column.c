/* Shows a group's value. */
#include "tool/output/views/group_column.h"

#include "tool/output/labels.h"
#include "tool/output/text.h"

struct column group_column(const struct report *report)
{
    return report->options->group_by ? (struct column){ "group", "Group", 0 } : (struct column){ 0 };
}

void table_group(struct table *table, const struct model *model, const struct groups *groups, const struct group *group)
{
    g_autoptr(GString) text = g_string_new(group->is_overflow ? "(all other values)" : "");
    if (group->value.type && groups->kind == GROUP_FIELD) {
        g_autoptr(GString) json = g_string_new(NULL);
        append_json_value(json, &group->value);
        append_value(text, &group->value);
        table_json(table, json->str, text->str);
        return;
    }
    if (group->value.type && groups->kind == GROUP_SITE)
        append_site(text, model, (uint32_t)group->value.as.u64);
    else if (group->value.type && groups->kind == GROUP_COLOR)
        append_color(text, (uint32_t)group->value.as.u64);
    else if (group->value.type)
        append_value(text, &group->value);
    table_text(table, text->len ? text->str : NULL);
}

void report_empty_grouping(struct report *report, const struct groups *groups)
{
    for (guint i = 0; i < groups->rows->len; i++)
        if (((const struct group *)groups->rows->pdata[i])->value.type)
            return;
    if (report->options->group_by && groups->rows->len)
        report_note(report, "None of these has '%s'. --view slowest shows what they have.", report->options->group_by);
}
