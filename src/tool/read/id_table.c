/* Chained buckets, which double when there are more items than buckets. */
#include "tool/read/id_table.h"

static void link_entry(struct id_table *table, struct id_entry *entry)
{
    struct id_entry **bucket = id_table_bucket(table, entry->id);
    entry->next = *bucket;
    *bucket = entry;
}

static void resize(struct id_table *table, size_t bucket_count)
{
    struct id_table old = *table;
    table->bucket_count = bucket_count;
    table->buckets = g_new0(struct id_entry *, bucket_count);
    for (size_t i = 0; i < old.bucket_count; i++) {
        for (struct id_entry *entry = old.buckets[i], *next; entry; entry = next) {
            next = entry->next;
            link_entry(table, entry);
        }
    }
    g_free(old.buckets);
}

bool id_table_shrink(struct id_table *table)
{
    enum { FEW_BUCKETS = 4096, BUCKETS_AN_ITEM = 4 };
    size_t bucket_count = table->bucket_count;
    while (bucket_count > FEW_BUCKETS && bucket_count > BUCKETS_AN_ITEM * table->count)
        bucket_count /= 2;
    if (bucket_count == table->bucket_count)
        return false;
    resize(table, bucket_count);
    return true;
}

void *id_table_add(struct id_table *table, uint64_t id, size_t bytes)
{
    if (table->count++ == table->bucket_count)
        resize(table, MAX(2 * table->bucket_count, 16));
    struct id_entry *entry = memset(g_malloc(bytes), 0, bytes); /* calloc() has no per-thread cache */
    entry->id = id;
    link_entry(table, entry);
    return entry;
}

void id_table_remove(struct id_table *table, void *item)
{
    struct id_entry *entry = item;
    struct id_entry **link = id_table_bucket(table, entry->id);
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    table->count--;
    g_free(entry);
}

void id_table_clear(struct id_table *table, void (*visit)(void *context, void *item), void *context)
{
    for (size_t i = 0; i < table->bucket_count; i++) {
        for (struct id_entry *entry = table->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            if (visit)
                visit(context, entry);
            g_free(entry);
        }
    }
    g_free(table->buckets);
    *table = (struct id_table){ 0 };
}
