/* Memory for spans and their fields, which one thread may take and another give back.
 *
 * Each thread keeps at most two batches of free blocks of each size, and trades whole batches with the others through
 * a stack that takes no lock. So memory follows the most blocks in use at once. A block is never unmapped, and never
 * changes its pool. */
#ifndef LAPSE_ANNOTATE_SPAN_POOL_H
#define LAPSE_ANNOTATE_SPAN_POOL_H

#include "format/compiler.h"

#include <stddef.h>
#include <stdint.h>

/* Blocks of pool N have LAPSE_POOL_BYTES << N bytes, and are aligned to LAPSE_POOL_BYTES. Pool 0 holds only spans. */
enum { LAPSE_POOL_BYTES = 64, LAPSE_POOL_COUNT = 12, LAPSE_SPAN_POOL = 0, LAPSE_POOL_BATCH = 64 };

/* Opens every block, in use or free. */
struct lapse_pool_block {
    _Alignas(16) struct lapse_pool_block *next;
    struct lapse_pool_block *next_batch;
};

struct lapse_pool_cache {
    struct lapse_pool_block *blocks, *full_batch;
    uint32_t count; /* of `blocks` */
};

static inline uint32_t lapse_pool_batch(unsigned pool)
{
    return LAPSE_POOL_BATCH >> pool ? LAPSE_POOL_BATCH >> pool : 1;
}

void lapse_pool_refill(struct lapse_pool_cache *cache, unsigned pool);
void lapse_pool_spill(struct lapse_pool_cache *cache, unsigned pool);

/* Returns NULL if memory has run out. The block holds what it held when it was given back, or else zeros. */
static inline struct lapse_pool_block *lapse_pool_take(struct lapse_pool_cache *cache, unsigned pool)
{
    if (LAPSE_UNLIKELY(!cache->blocks))
        lapse_pool_refill(cache, pool);
    struct lapse_pool_block *block = cache->blocks;
    if (block) {
        cache->blocks = block->next;
        cache->count--;
    }
    return block;
}

static inline void lapse_pool_give(struct lapse_pool_cache *cache, unsigned pool, struct lapse_pool_block *block)
{
    if (LAPSE_UNLIKELY(cache->count >= lapse_pool_batch(pool)))
        lapse_pool_spill(cache, pool);
    block->next = cache->blocks;
    cache->blocks = block;
    cache->count++;
}

/* Hands the other threads a list of free blocks, or all that a thread has cached. */
void lapse_pool_push_batch(unsigned pool, struct lapse_pool_block *batch);
void lapse_pool_flush(struct lapse_pool_cache caches[LAPSE_POOL_COUNT]);

#endif
