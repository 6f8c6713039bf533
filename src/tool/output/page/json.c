/* JSON for the page. */
#include "tool/output/page/json.h"

#include "tool/output/text.h"

#include <string.h>

void append_page_string(GString *out, const char *text, size_t most_bytes)
{
    g_autofree char *cut = NULL;
    if (strnlen(text, most_bytes + 1) > most_bytes) {
        const char *end = g_utf8_find_prev_char(text, text + most_bytes + 1);
        cut = g_strdup_printf("%.*s…", end ? (int)(end - text) : 0, text);
    }
    g_autoptr(GString) json = g_string_new(NULL);
    append_json_string(json, cut ? cut : text);
    for (size_t i = 0; i < json->len; i++) {
        if (json->str[i] == '<')
            g_string_append(out, "\\u003c");
        else
            g_string_append_c(out, json->str[i]);
    }
}

void append_numbers(GString *out, const int64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (i)
            g_string_append_c(out, ',');
        append_integer(out, numbers[i]);
    }
}

void append_member(GString *out, const char *key, int64_t number)
{
    g_string_append_printf(out, "\"%s\":%" G_GINT64_FORMAT ",", key, number);
}

void append_text_member(GString *out, const char *key, const char *text, size_t most_bytes)
{
    g_string_append_printf(out, "\"%s\":", key);
    append_page_string(out, text, most_bytes);
    g_string_append_c(out, ',');
}

struct json_list json_list_new(size_t allowance_bytes)
{
    return (struct json_list){ .json = g_string_new(NULL), .allowance_bytes = allowance_bytes };
}

void json_list_clear(struct json_list *list)
{
    g_string_free(list->json, TRUE);
}

GString *json_list_open(struct json_list *list)
{
    list->item_start = list->json->len;
    return g_string_append(list->json, list->count ? ",[" : "[");
}

bool json_list_close(struct json_list *list)
{
    g_string_append_c(list->json, ']');
    if (list->json->len > list->allowance_bytes) {
        g_string_truncate(list->json, list->item_start);
        return false;
    }
    list->count++;
    return true;
}

void append_json_list(GString *out, const char *key, const struct json_list *list)
{
    g_string_append_printf(out, "\"%s\":[", key);
    g_string_append_len(out, list->json->str, (gssize)list->json->len);
    g_string_append(out, "],");
}
