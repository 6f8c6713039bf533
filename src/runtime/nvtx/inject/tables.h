/* Two tables that only grow. Neither takes a lock or allocates through libc, so a signal handler, or the child of a
 * fork, can use them whatever other threads were doing. */
#ifndef LAPSE_NVTX_INJECT_TABLES_H
#define LAPSE_NVTX_INJECT_TABLES_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum { LAPSE_SHELF_PAGE_ITEMS = 1 << 12, LAPSE_SHELF_ITEMS = 1 << 24 };

/* An array of items that start as zeros and never move. */
struct lapse_shelf {
    _Atomic(char *) pages[LAPSE_SHELF_ITEMS / LAPSE_SHELF_PAGE_ITEMS];
};

/* Takes any index. Returns NULL if no item near it was ever made. */
static inline void *lapse_shelf_find(struct lapse_shelf *shelf, uintptr_t index, size_t item_bytes)
{
    if (index >= LAPSE_SHELF_ITEMS)
        return NULL;
    /* Acquire, paired with the exchange in lapse_shelf_make(). */
    char *page = atomic_load_explicit(&shelf->pages[index / LAPSE_SHELF_PAGE_ITEMS], memory_order_acquire);
    return page ? page + index % LAPSE_SHELF_PAGE_ITEMS * item_bytes : NULL;
}

/* Returns NULL if the index is past the end, or memory has run out. */
void *lapse_shelf_make(struct lapse_shelf *shelf, uintptr_t index, size_t item_bytes);

/* A map from a domain and an id to a pointer. */
struct lapse_index {
    _Atomic(struct lapse_index_node *) root;
};

const void *lapse_index_find(struct lapse_index *index, uint32_t domain, uint64_t id);

/* Returns the value that the key now has, which is the first that it was given; or NULL if memory has run out. */
const void *lapse_index_add(struct lapse_index *index, uint32_t domain, uint64_t id, const void *value);

#endif
