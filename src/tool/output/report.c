/* Writes what surrounds the parts of a report. */
#include "tool/output/report.h"

#include "tool/output/cpp_name.h"
#include "tool/output/text.h"

#include <string.h>

json_writer *report_part(struct report *report, const char *key)
{
    bool is_first = !report->parts++;
    if (report->options->style.format != TABLE_JSON) {
        fputs(is_first ? "" : "\n", report->out);
        return NULL;
    }
    if (is_first) {
        json_open(report->json = json_new(JSON_SPACED), NULL, '{');
    } else {
        report->json->needs_comma = true; /* a table writes its value straight to the stream */
        json_newline(report->json, "");
    }
    json_next(report->json, key);
    report->json->needs_comma = false;
    json_flush(report->json, report->out);
    return report->json;
}

void report_line(struct report *report, const char *format, ...)
{
    const struct table_style *style = &report->options->style;
    if (!style_is_for_people(style))
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) visible = g_string_new(NULL);
    append_for_terminal(visible, text);
    cpp_name_shorten(visible, style->width ? style->width : 2 * WIDEST_CPP_NAME); /* a line has a name and more */
    if (style->format == TABLE_MARKDOWN) {
        append_markdown(line, visible->str);
        fprintf(report->out, "\n%s\n\n", line->str);
        return;
    }
    append_shortened(line, visible->str, style->width ? style->width : SIZE_MAX);
    fprintf(report->out, "%s\n", line->str);
}

void report_fact(struct report *report, const char *title, GString *text)
{
    if (text->len)
        report_line(report, "%-*s %s", 9 + (int)strspn(title, " "), title, text->str);
    g_string_truncate(text, 0);
}

struct table *report_table(struct report *report, const char *key, const struct column *columns, size_t count)
{
    report_part(report, key);
    return table_begin(report->out, &report->options->style, columns, count);
}

struct table *report_ranked_table(struct report *report, const char *key, const struct column *columns, size_t count)
{
    const char *sort = report->options->sort ? report->options->sort : report->view->sort_keys;
    size_t length = strcspn(sort, "|");
    struct table *table = report_table(report, key, columns, count);
    for (size_t i = 0; i < count; i++) {
        const char *name = columns[i].key;
        if (name && !strncmp(name, sort, length) && (!name[length] || !strcmp(name + length, "_ns")))
            table_rank(table, i, report->options->top);
    }
    return table;
}
