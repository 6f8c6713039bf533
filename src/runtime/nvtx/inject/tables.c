/* The shelf is an array in pages, and the index a trie on the bits of a hash. Both publish with one exchange. */
#include "runtime/nvtx/inject/tables.h"

#include "runtime/os/memory.h"

void *lapse_shelf_make(struct lapse_shelf *shelf, uintptr_t index, size_t item_bytes)
{
    void *item = lapse_shelf_find(shelf, index, item_bytes);
    if (item || index >= LAPSE_SHELF_ITEMS)
        return item;

    char *none = NULL;
    char *page = lapse_os_map(LAPSE_SHELF_PAGE_ITEMS * item_bytes);
    if (page && !atomic_compare_exchange_strong(&shelf->pages[index / LAPSE_SHELF_PAGE_ITEMS], &none, page))
        lapse_os_unmap(page, LAPSE_SHELF_PAGE_ITEMS * item_bytes);
    return lapse_shelf_find(shelf, index, item_bytes);
}

typedef _Atomic(struct lapse_index_node *) branch;

struct lapse_index_node {
    branch children[4];
    uint64_t id;
    uint32_t domain;
    const void *value;
};

/* Returns the key's node, or else NULL with `vacancy` where it would go. */
static struct lapse_index_node *search(struct lapse_index *index, uint32_t domain, uint64_t id, branch **vacancy)
{
    *vacancy = &index->root;
    for (uint64_t hash = (id ^ (uint64_t)domain << 40) * UINT64_C(0x9E3779B97F4A7C15);; hash <<= 2) {
        /* Acquire, paired with the exchange in lapse_index_add(): the node and its value are whole. */
        struct lapse_index_node *node = atomic_load_explicit(*vacancy, memory_order_acquire);
        if (!node || (node->id == id && node->domain == domain))
            return node;
        *vacancy = &node->children[hash >> 62];
    }
}

const void *lapse_index_find(struct lapse_index *index, uint32_t domain, uint64_t id)
{
    branch *vacancy;
    const struct lapse_index_node *node = search(index, domain, id, &vacancy);
    return node ? node->value : NULL;
}

const void *lapse_index_add(struct lapse_index *index, uint32_t domain, uint64_t id, const void *value)
{
    struct lapse_index_node *added = lapse_os_keep(sizeof *added);
    if (!added)
        return NULL;
    added->id = id;
    added->domain = domain;
    added->value = value;

    for (;;) {
        branch *vacancy;
        struct lapse_index_node *node = search(index, domain, id, &vacancy);
        if (node)
            return node->value;
        if (atomic_compare_exchange_strong(vacancy, &node, added))
            return value;
    }
}
