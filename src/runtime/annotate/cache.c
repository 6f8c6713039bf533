#include "runtime/annotate/cache.h"

#include "runtime/os/memory.h"

/* FNV-1a. */
uint32_t lapse_cache_hash(const char *name, size_t name_bytes)
{
    uint32_t hash = 0x811C9DC5U;
    for (size_t i = 0; i < name_bytes; i++)
        hash = (hash ^ (uint8_t)name[i]) * 0x01000193U;
    return hash ^ hash >> 15;
}

/* Returns the object of that name, or else NULL with `*link` at the empty place where it belongs. */
static struct lapse_cached *search(struct lapse_cache *cache, const char *name, size_t name_bytes,
                                   struct lapse_cached ***link)
{
    *link = &cache->root;
    for (uint32_t hash = lapse_cache_hash(name, name_bytes);; hash >>= 2) {
        /* Acquire, paired with the release in lapse_cache_add(): whoever finds an object sees all of it. */
        struct lapse_cached *node = __atomic_load_n(*link, __ATOMIC_ACQUIRE);
        if (!node || (node->name_bytes == name_bytes && !__builtin_memcmp(node->name, name, name_bytes)))
            return node;
        *link = &node->children[hash & 3];
    }
}

void *lapse_cache_find(struct lapse_cache *cache, const char *name, size_t name_bytes)
{
    struct lapse_cached **link;
    return search(cache, name, name_bytes, &link);
}

void *lapse_cache_add(struct lapse_cache *cache, const char *name, size_t name_bytes, const void *object,
                      size_t object_bytes)
{
    struct lapse_cached *fresh = lapse_os_keep(object_bytes + name_bytes + 1);
    if (!fresh)
        return NULL;
    __builtin_memcpy(fresh, object, object_bytes);
    *fresh = (struct lapse_cached){ .name = __builtin_memcpy((char *)fresh + object_bytes, name, name_bytes),
                                    .name_bytes = name_bytes };
    for (;;) {
        struct lapse_cached **link;
        struct lapse_cached *found = search(cache, name, name_bytes, &link);
        if (found)
            return found;
        if (__atomic_compare_exchange_n(link, &found, fresh, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
            return fresh;
    }
}
