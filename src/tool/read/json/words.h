/* The texts that events repeat (names, categories, keys and ids), each kept once and known by a number. */
#ifndef LAPSE_READ_JSON_WORDS_H
#define LAPSE_READ_JSON_WORDS_H

#include "tool/read/model.h"

struct word {
    const char *text; /* from model_text() */
    uint32_t bytes;
    uint32_t hash;
    uint32_t number;     /* from 1 */
    uint32_t label;      /* the one that it last named, or NO_ID */
    uint32_t attributes; /* those last kept for an event of this name, or 0 */
    uint32_t domain;     /* of `label` */
};

enum { RECENT_WORDS = 1024 };

struct words {
    struct model *model;
    GHashTable *set;
    GPtrArray *by_number;
    struct word *recent[RECENT_WORDS]; /* by hash */
};

void words_init(struct words *words, struct model *model);
void words_clear(struct words *words);

/* Finds or adds. A text past the limit is cut, and counted as a problem. */
struct word *words_find(struct words *words, const char *text, size_t bytes);

static inline struct word *words_get(const struct words *words, uint64_t number)
{
    return g_ptr_array_index(words->by_number, number - 1);
}

/* The length to keep of a name or string, which ends between characters. Counts the problem if it is less. */
size_t cut_to_limit(struct model *model, const char *text, size_t bytes);

/* Start with a seed of 0. */
uint64_t hash_text(uint64_t seed, const char *text, size_t bytes);

#endif
