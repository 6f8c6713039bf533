/* The texts that events repeat (names, categories, keys and ids), each kept once and known by a number. */
#ifndef LAPSE_READ_IMPORT_INTERNED_H
#define LAPSE_READ_IMPORT_INTERNED_H

#include "tool/read/model.h"

struct interned {
    const char *text; /* from model_text() */
    uint32_t bytes;
    uint32_t hash;
    uint32_t number; /* from 1 */
    uint32_t label;  /* a cache: its label when it was last used as a name, or NO_ID */
    uint32_t domain; /* this and the rest are of `label` */
    uint32_t line;
    const char *file;
};

enum { RECENT_STRINGS = 1024 };

struct string_table {
    struct model *model;
    GHashTable *set;
    GPtrArray *by_number;
    struct interned *recent[RECENT_STRINGS]; /* by hash */
};

void strings_init(struct string_table *strings, struct model *model);
void strings_clear(struct string_table *strings);

/* Finds or adds. A text past the limit is cut, and counted as a problem. */
struct interned *strings_intern(struct string_table *strings, const char *text, size_t bytes);

struct interned *strings_intern_text(struct string_table *strings, const char *text);
/* A number, in decimal. */
struct interned *strings_intern_number(struct string_table *strings, int64_t number);

static inline struct interned *strings_get(const struct string_table *strings, uint64_t number)
{
    return g_ptr_array_index(strings->by_number, number - 1);
}

/* The length to keep of a name or string, which ends between characters. Counts the problem if it is less. */
size_t cut_to_limit(struct model *model, const char *text, size_t bytes);

/* Start with a seed of 0. */
uint64_t hash_text(uint64_t seed, const char *text, size_t bytes);

#endif
