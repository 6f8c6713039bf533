/* The patterns of --exclude-name. They mean what they do when a trace is read (tool/analyze/filter.c): `*` is any
 * text and `?` any one character; one with a slash also matches `domain/name`; and OpenUSD's internal namespace may be
 * left out. */
#ifndef LAPSE_RECORD_NAMES_PATTERNS_H
#define LAPSE_RECORD_NAMES_PATTERNS_H

#include <stdbool.h>
#include <stddef.h>

/* Patterns one after another, each with a zero byte at its end. It lasts as long as the process. */
struct lapse_patterns {
    size_t bytes;
    char text[];
};

/* From a variable, in which commas separate them and a backslash quotes the next byte. NULL for NULL. */
const struct lapse_patterns *lapse_patterns_from_list(const char *list);

/* From an array that ends with NULL. Returns `earlier` if it has the same ones, and NULL if there are none. */
const struct lapse_patterns *lapse_patterns_from_array(const char *const *array, const struct lapse_patterns *earlier);

/* Whether any matches. `patterns` may be NULL, and the global domain is "". It takes no lock. */
bool lapse_patterns_match(const struct lapse_patterns *patterns, const char *domain, const char *name, size_t bytes);

#endif
