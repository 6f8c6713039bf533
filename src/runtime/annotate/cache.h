/* Objects that are made once for each name, and last as long as the process.
 *
 * A cache is a trie on the name's hash that only ever gains leaves, so neither finding nor adding takes a lock. */
#ifndef LAPSE_ANNOTATE_CACHE_H
#define LAPSE_ANNOTATE_CACHE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first member of a cached object. */
struct lapse_cached {
    struct lapse_cached *children[4];
    const char *name; /* terminated */
    size_t name_bytes;
};

/* All zero is empty. */
struct lapse_cache {
    struct lapse_cached *root;
};

uint32_t lapse_cache_hash(const char *name, size_t name_bytes);

/* The object of that name, or NULL. */
void *lapse_cache_find(struct lapse_cache *cache, const char *name, size_t name_bytes);

/* Adds a copy of `object` under that name, and returns it; or the object that another thread added first; or NULL if
 * memory has run out. */
void *lapse_cache_add(struct lapse_cache *cache, const char *name, size_t name_bytes, const void *object,
                      size_t object_bytes);

#endif
