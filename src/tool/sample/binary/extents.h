/* Tables of address ranges, which are sorted once and then searched. An item of a table starts with its extent. */
#ifndef LAPSE_SAMPLE_EXTENTS_H
#define LAPSE_SAMPLE_EXTENTS_H

#include <glib.h>
#include <stdint.h>

struct extent {
    uint64_t start;
    uint64_t end; /* exclusive */
};

static inline struct extent *extent_at(GArray *table, guint index)
{
    return (struct extent *)(void *)(table->data + (size_t)index * g_array_get_element_size(table));
}

static inline int extent_compare(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* How many items start at or before `address`. */
static inline guint extents_up_to(GArray *table, uint64_t address)
{
    guint low = 0, high = table->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (extent_at(table, middle)->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The item that holds `address`, or NULL. */
static inline void *extents_find(GArray *table, uint64_t address)
{
    guint count = extents_up_to(table, address);
    return count && address < extent_at(table, count - 1)->end ? extent_at(table, count - 1) : NULL;
}

/* Adds a copy of `item`, which must not be empty, in the place of whatever it overlaps. Items that it covers in part
 * are trimmed or split, so the rest of an item must not depend on its extent. */
void extents_overwrite(GArray *table, const void *item);

#endif
