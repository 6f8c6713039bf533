/* Writes what surrounds the parts of a report. */
#include "tool/output/report.h"

#include "tool/output/cpp_name.h"
#include "tool/output/text.h"

#include <string.h>

/* A line for people that is wider than this many terminals is shortened before it is wrapped. */
enum { MOST_WIDTHS = 4, HANGING_INDENT = 2 };
/* With no terminal, C++ names are shortened to fit this, which has room for a name and more. */
enum { LONGEST_PIPED_LINE = 2 * WIDEST_CPP_NAME };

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

/* Breaks `text` at spaces, and indents the further lines. A word that no line can hold is shortened. */
static void append_wrapped(GString *out, const char *text, size_t width, size_t indent)
{
    indent = MIN(indent, width / 2);
    for (size_t used = 0; *text;) {
        size_t spaces = strspn(text, " "), length = strcspn(text + spaces, " ");
        g_autofree char *word = g_strndup(text + spaces, length);
        text += spaces + length;
        size_t word_width = MIN(display_width(word), width - indent);
        if (used + spaces + word_width > width) {
            g_string_append(out, used ? "\n" : "");
            used = 0;
            spaces = indent;
        }
        g_string_append_printf(out, "%*s", (int)spaces, "");
        append_shortened(out, word, word_width);
        used += spaces + word_width;
    }
}

/* `visible` has been escaped for a terminal. */
static void write_line(struct report *report, const char *visible, size_t indent)
{
    const struct table_style *style = &report->options->style;
    g_autoptr(GString) line = g_string_new(NULL);
    if (style->format == TABLE_MARKDOWN)
        append_markdown(line, visible);
    else if (style->width && display_width(visible) > style->width)
        append_wrapped(line, visible, style->width, indent);
    else
        g_string_append(line, visible);
    fprintf(report->out, style->format == TABLE_MARKDOWN ? "\n%s\n\n" : "%s\n", line->str);
}

/* For a text with whole names in it, which may be of any length. */
static void write_shortened_line(struct report *report, const char *text, size_t indent)
{
    const struct table_style *style = &report->options->style;
    if (!style_is_for_people(style))
        return;
    g_autoptr(GString) visible = g_string_new(NULL);
    g_autoptr(GString) shortened = g_string_new(NULL);
    append_for_terminal(visible, text);
    cpp_name_shorten(visible, style->width ? style->width : LONGEST_PIPED_LINE);
    bool is_bounded = style->width && style->format == TABLE_TEXT;
    append_shortened(shortened, visible->str, is_bounded ? (size_t)MOST_WIDTHS * style->width : SIZE_MAX);
    write_line(report, shortened->str, indent);
}

void report_line(struct report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    write_shortened_line(report, text, strspn(text, " ") + HANGING_INDENT);
}

void report_sentence(struct report *report, const char *lead, const char *text)
{
    const struct table_style *style = &report->options->style;
    if (!style_is_for_people(style))
        return;
    g_autoptr(GString) visible = g_string_new(style->format == TABLE_TEXT ? lead : lead + strspn(lead, " "));
    append_for_terminal(visible, text);
    cpp_name_shorten(visible, style->width ? SIZE_MAX : LONGEST_PIPED_LINE);
    write_line(report, visible->str, display_width(lead) + HANGING_INDENT);
}

void report_fact(struct report *report, const char *title, GString *text)
{
    int title_width = 9 + (int)strspn(title, " ");
    g_autofree char *line = g_strdup_printf("%-*s %s", title_width, title, text->str);
    if (text->len)
        write_shortened_line(report, line, (size_t)title_width + 1);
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
