/* JSON that can stand inside a <script> element, and lists of it that stop at an allowance of bytes. */
#ifndef LAPSE_OUTPUT_PAGE_JSON_H
#define LAPSE_OUTPUT_PAGE_JSON_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A JSON string with no "<" in it, so that no text can end the element. Past `most_bytes` it ends in an ellipsis. */
void append_page_string(GString *out, const char *text, size_t most_bytes);

/* The numbers, with commas between them. */
void append_numbers(GString *out, const int64_t *numbers, size_t count);
#define APPEND_NUMBERS(out, ...) \
    append_numbers(out, (const int64_t[]){ __VA_ARGS__ }, sizeof((const int64_t[]){ __VA_ARGS__ }) / sizeof(int64_t))

/* Each appends `"key":value` and a comma. */
void append_member(GString *out, const char *key, int64_t number);
void append_text_member(GString *out, const char *key, const char *text, size_t most_bytes);

/* An array of arrays. */
struct json_list {
    GString *json; /* the items so far, without the outer brackets */
    size_t allowance_bytes;
    size_t item_start;
    uint32_t count;
};

struct json_list json_list_new(size_t allowance_bytes);
void json_list_clear(struct json_list *list);

/* Opens an item, whose values the caller appends to the result. */
GString *json_list_open(struct json_list *list);
/* Closes the item. If it passes the allowance, takes it back and returns false. */
bool json_list_close(struct json_list *list);

/* Appends `"key":[items]` and a comma. */
void append_json_list(GString *out, const char *key, const struct json_list *list);

#endif
