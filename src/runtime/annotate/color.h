/* The table of CSS colours. */
#ifndef LAPSE_ANNOTATE_COLOR_H
#define LAPSE_ANNOTATE_COLOR_H

#include <stddef.h>
#include <stdint.h>

struct lapse_named_color {
    char name[24]; /* in capital letters */
    uint32_t argb;
};

/* `name` may be in any letter case, and need not be terminated. Returns NULL if CSS has no such colour. */
const struct lapse_named_color *lapse_named_color_find(const char *name, size_t name_bytes);

#endif
