/* A map whose objects are made once for each key, and last as long as the process. A key is a number and a name.
 *
 * It is a trie on the key's hash that only ever gains leaves, so neither finding nor adding takes a lock. */
#ifndef LAPSE_SUPPORT_TRIE_H
#define LAPSE_SUPPORT_TRIE_H

#include <stddef.h>
#include <stdint.h>

/* The first member of each object. */
struct lapse_trie_node {
    struct lapse_trie_node *children[4];
    const char *name; /* terminated */
    size_t name_bytes;
    uint64_t number;
};

/* All zero is empty. */
struct lapse_trie {
    struct lapse_trie_node *root;
};

/* FNV-1a, with the high bits folded into the low ones. */
static inline uint32_t lapse_text_hash(const char *text, size_t bytes)
{
    uint32_t hash = 0x811C9DC5U;
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ (uint8_t)text[i]) * 0x01000193U;
    return hash ^ hash >> 15;
}

/* The object with that key, or NULL. */
void *lapse_trie_find(struct lapse_trie *trie, uint64_t number, const void *name, size_t name_bytes);

/* Adds a copy of `object` under that key, and returns it; or the object that was added first; or NULL if memory has
 * run out. */
void *lapse_trie_add(struct lapse_trie *trie, uint64_t number, const void *name, size_t name_bytes, const void *object,
                     size_t object_bytes);

#endif
