/* The one JSON writer. It appends to a buffer, and places the commas, keys and quotes.
 * In every call, `key` names a member of the innermost object, and is NULL for an item of an array. */
#ifndef LAPSE_OUTPUT_JSON_H
#define LAPSE_OUTPUT_JSON_H

#include <glib.h>
#include <lapse/base.h>
#include <stdio.h>

enum json_style {
    JSON_SPACED, /* after each comma and colon */
    JSON_COMPACT,
    JSON_IN_HTML, /* compact, and with no "<" that could end a <script> element */
};

typedef struct json_writer {
    GString *text;
    enum json_style style;
    bool needs_comma;
} json_writer;

json_writer *json_new(enum json_style style);
void json_free(json_writer *json);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_writer, json_free)

/* Writes the buffer out and empties it. Returns false if the write failed. */
bool json_flush(json_writer *json, FILE *out);

/* Starts a value, whose JSON the caller appends to the result. */
GString *json_next(json_writer *json, const char *key);
/* Puts the next value on a line of its own. */
void json_newline(json_writer *json, const char *indent);

void json_open(json_writer *json, const char *key, char bracket);
void json_close(json_writer *json, char bracket);

/* NULL is null, and bytes that are not UTF-8 become U+FFFD. */
void json_string(json_writer *json, const char *key, const char *text);
void json_integer(json_writer *json, const char *key, int64_t number);
void json_integer_or_null(json_writer *json, const char *key, int64_t number, bool is_known);
void json_boolean(json_writer *json, const char *key, bool truth);
/* In these two, a number that JSON cannot hold becomes the string "nan", "inf" or "-inf". */
void json_real(json_writer *json, const char *key, double number);
void json_value(json_writer *json, const char *key, const struct lapse_value *value);

/* For hot loops that copy JSON which they prepared earlier. They reserve the buffer's size once, put text at
 * json_end() while that has room, and pass the end of it to json_commit(). */
static inline void json_reserve(json_writer *json, size_t bytes)
{
    size_t length = json->text->len;
    g_string_truncate(g_string_set_size(json->text, MAX(length, bytes)), length);
}

static inline char *json_end(const json_writer *json)
{
    return json->text->str + json->text->len;
}

static inline void json_commit(json_writer *json, char *end)
{
    json->text->len = (size_t)(end - json->text->str);
    *end = '\0';
}

#endif
