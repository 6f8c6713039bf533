/* Writes JSON. text.c escapes the strings and formats the numbers. */
#include "tool/output/json.h"

#include "tool/output/text.h"

#include <math.h>

json_writer *json_new(enum json_style style)
{
    return g_memdup2(&(json_writer){ g_string_new(NULL), style, false }, sizeof(json_writer));
}

void json_free(json_writer *json)
{
    g_string_free(json->text, true);
    g_free(json);
}

bool json_flush(json_writer *json, FILE *out)
{
    bool is_written = fwrite(json->text->str, 1, json->text->len, out) == json->text->len;
    g_string_truncate(json->text, 0);
    return is_written;
}

static void append_quoted(json_writer *json, const char *text)
{
    GString *out = g_string_append_c(json->text, '"');
    size_t at = out->len;
    append_for_json(out, text);
    for (; json->style == JSON_IN_HTML && at < out->len; at++)
        if (out->str[at] == '<')
            g_string_insert(g_string_erase(out, (gssize)at, 1), (gssize)at, "\\u003c");
    g_string_append_c(out, '"');
}

static void append_separator(json_writer *json, char separator)
{
    g_string_append_c(json->text, separator);
    if (json->style == JSON_SPACED)
        g_string_append_c(json->text, ' ');
}

GString *json_next(json_writer *json, const char *key)
{
    if (json->needs_comma)
        append_separator(json, ',');
    json->needs_comma = true;
    if (key) {
        append_quoted(json, key);
        append_separator(json, ':');
    }
    return json->text;
}

void json_newline(json_writer *json, const char *indent)
{
    g_string_append(g_string_append(json->text, json->needs_comma ? ",\n" : "\n"), indent);
    json->needs_comma = false;
}

void json_open(json_writer *json, const char *key, char bracket)
{
    json_next(json, key);
    g_string_append_c(json->text, bracket);
    json->needs_comma = false;
}

void json_close(json_writer *json, char bracket)
{
    g_string_append_c(json->text, bracket);
    json->needs_comma = true;
}

void json_string(json_writer *json, const char *key, const char *text)
{
    json_next(json, key);
    if (text)
        append_quoted(json, text);
    else
        g_string_append(json->text, "null");
}

void json_integer(json_writer *json, const char *key, int64_t number)
{
    append_integer(json_next(json, key), number);
}

void json_integer_or_null(json_writer *json, const char *key, int64_t number, bool is_known)
{
    json_value(json, key, &(struct lapse_value){ is_known ? LAPSE_TYPE_I64 : LAPSE_TYPE_NONE, .as.i64 = number });
}

void json_boolean(json_writer *json, const char *key, bool truth)
{
    json_value(json, key, &(struct lapse_value){ LAPSE_TYPE_BOOL, .as.u64 = truth });
}

void json_real(json_writer *json, const char *key, double number)
{
    json_value(json, key, &(struct lapse_value){ LAPSE_TYPE_F64, .as.f64 = number });
}

void json_value(json_writer *json, const char *key, const struct lapse_value *value)
{
    bool is_real = value->type == LAPSE_TYPE_F64 || value->type == LAPSE_TYPE_F32;
    if (is_real ? isfinite(value->as.f64) : value->type != LAPSE_TYPE_STRING) {
        append_value(json_next(json, key), value);
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    append_value(text, value);
    json_string(json, key, text->str);
}
