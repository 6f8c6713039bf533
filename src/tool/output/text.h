/* Users' text and numbers, made safe for each destination. None of this depends on the locale. */
#ifndef LAPSE_OUTPUT_TEXT_H
#define LAPSE_OUTPUT_TEXT_H

#include <glib.h>
#include <lapse/base.h>

/* Control characters, direction overrides and bytes that are not UTF-8 become visible escapes. */
void append_for_terminal(GString *out, const char *text);

/* The same for an error's message, whose own lines (see read/failure.h) are parted by `line_break`. */
void append_message(GString *out, const char *message, const char *line_break);

/* The same, with Markdown's punctuation escaped too. */
void append_markdown(GString *out, const char *text);

/* The columns that valid UTF-8 takes on a terminal. */
size_t display_width(const char *text);

/* Valid UTF-8, with an ellipsis in place of its middle if it is wider than `width`. */
void append_shortened(GString *out, const char *text, size_t width);

/* The inside of a JSON string. What could steer a terminal is escaped too, and invalid bytes become U+FFFD. */
void append_for_json(GString *out, const char *text);

/* One cell, quoted if need be, that a spreadsheet will not take for a formula. What could steer a terminal is escaped,
 * but for tabs and line ends. */
void append_csv_cell(GString *out, const char *text);

/* For a command that people will paste into a shell: one word, quoted if need be. */
void append_shell_word(GString *out, const char *word);
/* The same for a path, which must not read as a flag either. Free it with g_free(). */
char *path_as_operand(const char *path);

void append_integer(GString *out, int64_t number);
void append_unsigned(GString *out, uint64_t number);

/* `format` is one printf conversion of a double and nothing else, such as "%.3f". */
void append_formatted(GString *out, const char *format, double number);

/* The shortest digits that read back the same; "nan", "inf" or "-inf" otherwise. */
void append_real(GString *out, double number);

/* Three significant digits and a unit, such as "1.25 ms". */
void append_duration(GString *out, double duration_ns);

/* A field's value, bare and unescaped. */
void append_value(GString *out, const struct lapse_value *value);

#endif
