/* Tables by id: hash tables with 64-bit keys, and arrays that grow on demand. */
#ifndef LAPSE_READ_KEYS_H
#define LAPSE_READ_KEYS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Before GLib 2.76, g_int64_hash() ignores the upper half. */
static inline guint key_hash(gconstpointer key)
{
    return (guint)(*(const uint64_t *)key * 0x9E3779B97F4A7C15U >> 32);
}

/* Add with g_hash_table_add(), and look up with a pointer to a key. */
static inline GHashTable *keyed_table_new(GDestroyNotify free_item)
{
    return g_hash_table_new_full(key_hash, g_int64_equal, free_item, NULL);
}

/* Finds the item, or adds one of `bytes` that is zero but for its key. */
static inline void *keyed_table_ensure(GHashTable *table, uint64_t key, size_t bytes)
{
    uint64_t *item = g_hash_table_lookup(table, &key);
    if (!item) {
        item = g_malloc0(bytes);
        *item = key;
        g_hash_table_add(table, item);
    }
    return item;
}

/* For a table from 64-bit numbers to values, with each number in the place of a pointer. */
static inline void *number_key(uint64_t number)
{
    _Static_assert(sizeof(void *) == sizeof number, "reading traces needs a 64-bit machine");
    return (void *)(uintptr_t)number;
}

static inline guint number_hash(gconstpointer key)
{
    return key_hash(&(uint64_t){ (uintptr_t)key });
}

static inline GHashTable *number_table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(number_hash, NULL, NULL, free_value);
}

static inline uint64_t key_of_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* A pointer to the item at `index` of a GArray that clears its items, which grows to hold it. */
#define ARRAY_ITEM(array, type, index) \
    (&g_array_index(G_LIKELY((index) < (array)->len) ? (array) : g_array_set_size(array, (index) + 1), type, index))

/* Sets an item of a GArray of bool that clears its items. Returns whether it was not set before. */
static inline bool mark_as_seen(GArray *seen, uint32_t index)
{
    bool *item = ARRAY_ITEM(seen, bool, index);
    bool is_new = !*item;
    *item = true;
    return is_new;
}

/* For comparison functions: -1, 0 or 1. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
