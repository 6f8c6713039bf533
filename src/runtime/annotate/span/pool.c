#include "runtime/annotate/span/pool.h"

#include "runtime/os/memory.h"

#include <stdatomic.h>

/* The top of each pool's stack is a batch's address, with a count of changes in the high bits. The count makes a stale
 * pop fail even if the same batch is on top again (the ABA problem). Linux maps nothing above 48 bits unless it is
 * asked to. */
#define ONE_CHANGE (UINT64_C(1) << (sizeof(void *) == 4 ? 32 : 48))
static _Atomic uint64_t tops[LAPSE_POOL_COUNT];

static struct lapse_pool_block *batch_of(uint64_t top)
{
    return (struct lapse_pool_block *)(uintptr_t)(top % ONE_CHANGE);
}

static uint64_t changed(uint64_t top, const struct lapse_pool_block *batch)
{
    return top - top % ONE_CHANGE + ONE_CHANGE + (uintptr_t)batch;
}

void lapse_pool_push_batch(unsigned pool, struct lapse_pool_block *batch)
{
    if (!batch)
        return;
    uint64_t top = tops[pool];
    do
        __atomic_store_n(&batch->next_batch, batch_of(top), __ATOMIC_RELAXED);
    while (!atomic_compare_exchange_weak(&tops[pool], &top, changed(top, batch)));
}

static struct lapse_pool_block *pop_batch(unsigned pool)
{
    uint64_t top = tops[pool];
    while (batch_of(top)) {
        struct lapse_pool_block *rest = __atomic_load_n(&batch_of(top)->next_batch, __ATOMIC_RELAXED);
        if (atomic_compare_exchange_weak(&tops[pool], &top, changed(top, rest)))
            break;
    }
    return batch_of(top);
}

static struct lapse_pool_block *make_batch(unsigned pool)
{
    size_t block_bytes = (size_t)LAPSE_POOL_BYTES << pool;
    char *memory = lapse_os_keep(lapse_pool_batch(pool) * block_bytes + LAPSE_POOL_BYTES);
    if (!memory)
        return NULL;
    memory += -(uintptr_t)memory % LAPSE_POOL_BYTES;
    struct lapse_pool_block *batch = NULL;
    for (size_t i = lapse_pool_batch(pool); i-- > 0;) {
        struct lapse_pool_block *block = (struct lapse_pool_block *)(void *)(memory + i * block_bytes);
        block->next = batch;
        batch = block;
    }
    return batch;
}

void lapse_pool_refill(struct lapse_pool_cache *cache, unsigned pool)
{
    struct lapse_pool_block *batch = cache->full_batch ? cache->full_batch : pop_batch(pool);
    *cache = (struct lapse_pool_cache){ .blocks = batch ? batch : make_batch(pool) };
    for (const struct lapse_pool_block *block = cache->blocks; block; block = block->next)
        cache->count++;
}

void lapse_pool_spill(struct lapse_pool_cache *cache, unsigned pool)
{
    lapse_pool_push_batch(pool, cache->full_batch);
    *cache = (struct lapse_pool_cache){ .full_batch = cache->blocks };
}

void lapse_pool_flush(struct lapse_pool_cache caches[LAPSE_POOL_COUNT])
{
    for (unsigned pool = 0; pool < LAPSE_POOL_COUNT; pool++) {
        lapse_pool_push_batch(pool, caches[pool].blocks);
        lapse_pool_push_batch(pool, caches[pool].full_batch);
    }
}
