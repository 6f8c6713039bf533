/* JSON arrays of arrays that stop at an allowance of bytes, which is how the page keeps within its size. */
#ifndef LAPSE_OUTPUT_PAGE_LIST_H
#define LAPSE_OUTPUT_PAGE_LIST_H

#include "tool/output/json.h"

struct bounded_list {
    json_writer *json;
    size_t limit_bytes; /* of the writer's whole buffer; 0 once an item has not fitted */
    size_t item_start;
    uint32_t count;
};

/* Opens the outer array. The caller closes it. */
struct bounded_list list_open(json_writer *json, const char *key, size_t allowance_bytes);

/* Opens an item, and returns the writer for its values. */
json_writer *list_open_item(struct bounded_list *list);
/* If the item passes the allowance, takes it back and returns false, as it will for every later one. */
bool list_close_item(struct bounded_list *list);

void write_numbers(json_writer *json, const int64_t *numbers, size_t count);
#define WRITE_NUMBERS(json, ...) \
    write_numbers(json, (const int64_t[]){ __VA_ARGS__ }, G_N_ELEMENTS(((const int64_t[]){ __VA_ARGS__ })))

/* A string that ends in an ellipsis if it is longer than `most_bytes`. */
void write_bounded_string(json_writer *json, const char *key, const char *text, size_t most_bytes);

#endif
