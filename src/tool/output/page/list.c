/* Lists and strings of bounded size. */
#include "tool/output/page/list.h"

#include <string.h>

struct bounded_list list_open(json_writer *json, const char *key, size_t allowance_bytes)
{
    json_open(json, key, '[');
    return (struct bounded_list){ json, .limit_bytes = json->text->len + MIN(allowance_bytes, SIZE_MAX / 2) };
}

json_writer *list_open_item(struct bounded_list *list)
{
    list->item_start = list->json->text->len;
    json_open(list->json, NULL, '[');
    return list->json;
}

bool list_close_item(struct bounded_list *list)
{
    json_close(list->json, ']');
    if (list->json->text->len > list->limit_bytes) {
        g_string_truncate(list->json->text, list->item_start);
        list->limit_bytes = 0;
        return false;
    }
    list->count++;
    return true;
}

void write_numbers(json_writer *json, const int64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        json_integer(json, NULL, numbers[i]);
}

void write_bounded_string(json_writer *json, const char *key, const char *text, size_t most_bytes)
{
    g_autofree char *cut = NULL;
    if (strnlen(text, most_bytes + 1) > most_bytes) {
        const char *end = g_utf8_find_prev_char(text, text + most_bytes + 1);
        cut = g_strdup_printf("%.*s…", end ? (int)(end - text) : 0, text);
    }
    json_string(json, key, cut ? cut : text);
}
