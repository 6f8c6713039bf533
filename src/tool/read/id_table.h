/* A hash table of items that begin with a `struct id_entry`. Zero-initialise one.
 *
 * Programs hand out ids in order, so ids that are close get buckets that are close. With millions of open ranges, a
 * GHashTable misses the cache on every access, and ten times the ranges take twenty times as long. */
#ifndef LAPSE_READ_ID_TABLE_H
#define LAPSE_READ_ID_TABLE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct id_entry {
    uint64_t id;
    struct id_entry *next;
};

struct id_table {
    struct id_entry **buckets;
    size_t bucket_count; /* a power of two, or 0 */
    size_t count;
};

static inline struct id_entry **id_table_bucket(const struct id_table *table, uint64_t id)
{
    uint64_t scattered = (id >> 8) * UINT64_C(0x9E3779B97F4A7C15);
    return &table->buckets[(id + (scattered >> 36)) & (table->bucket_count - 1)];
}

static inline void *id_table_find(const struct id_table *table, uint64_t id)
{
    struct id_entry *entry = table->count ? *id_table_bucket(table, id) : NULL;
    while (entry && entry->id != id)
        entry = entry->next;
    return entry;
}

/* Adds an item of `bytes`, all zero but for an id that is not in the table. */
void *id_table_add(struct id_table *table, uint64_t id, size_t bytes);

/* Takes an item out, and frees it. */
void id_table_remove(struct id_table *table, void *item);

/* Gives up buckets if there are far more than items, and returns whether it did. */
bool id_table_shrink(struct id_table *table);

/* Frees every item, after calling `visit` on it unless that is NULL, and leaves the table empty. */
void id_table_clear(struct id_table *table, void (*visit)(void *context, void *item), void *context);

#endif
