#include "runtime/support/trie.h"

#include "format/compiler.h"
#include "runtime/os/memory.h"

#include <stdbool.h>

/* Returns the object with that key, or else NULL with `*link` at the empty place where it belongs. */
static inline struct lapse_trie_node *search(struct lapse_trie *trie, uint64_t number, const char *name,
                                             size_t name_bytes, struct lapse_trie_node ***link)
{
    *link = &trie->root;
    uint64_t hash = (number ^ lapse_text_hash(name, name_bytes)) * UINT64_C(0x9E3779B97F4A7C15);
    for (;; hash <<= 2) {
        /* Acquire, paired with the release in lapse_trie_add(): whoever finds an object sees all of it. */
        struct lapse_trie_node *node = __atomic_load_n(*link, __ATOMIC_ACQUIRE);
        if (!node || (node->number == number && node->name_bytes == name_bytes &&
                      (!name_bytes || !__builtin_memcmp(node->name, name, name_bytes))))
            return node;
        *link = &node->children[hash >> 62];
    }
}

void *lapse_trie_find(struct lapse_trie *trie, uint64_t number, const void *name, size_t name_bytes)
{
    struct lapse_trie_node **link;
    return search(trie, number, name, name_bytes, &link);
}

void *lapse_trie_add(struct lapse_trie *trie, uint64_t number, const void *name, size_t name_bytes, const void *object,
                     size_t object_bytes)
{
    LAPSE_ASSERT(name && object_bytes >= sizeof(struct lapse_trie_node));
    struct lapse_trie_node *added = lapse_os_keep(object_bytes + name_bytes + 1);
    if (!added)
        return NULL;
    __builtin_memcpy(added, object, object_bytes);
    *added = (struct lapse_trie_node){ .name = __builtin_memcpy((char *)added + object_bytes, name, name_bytes),
                                       .name_bytes = name_bytes,
                                       .number = number };
    for (;;) {
        struct lapse_trie_node **link, *found = search(trie, number, name, name_bytes, &link);
        if (found)
            return found;
        if (__atomic_compare_exchange_n(link, &found, added, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
            return added;
    }
}
