#include "runtime/annotate/span/thread.h"

LAPSE_THREAD_LOCAL struct lapse_span_thread *lapse_current_span_thread;

static void destroy(void)
{
    struct lapse_span_thread *thread = lapse_current_span_thread;
    LAPSE_ASSERT(!thread->turns_hook.run);
    lapse_current_span_thread = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    lapse_pool_flush(thread->pools);
    lapse_stack_free(&thread->turns);
    lapse_os_unmap(thread, sizeof *thread);
}

struct lapse_span_thread *lapse_span_thread_create(void)
{
    struct lapse_span_thread *thread = lapse_os_map(sizeof *thread), *none = NULL;
    if (!thread)
        return NULL;
    /* Before the state is published, so that this hook runs after any that uses the state. */
    static LAPSE_THREAD_LOCAL struct lapse_os_exit_hook destroy_hook;
    lapse_os_at_thread_exit(&destroy_hook, destroy);
    /* A signal handler may have got here first. */
    if (!__atomic_compare_exchange_n(&lapse_current_span_thread, &none, thread, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED)) {
        lapse_os_unmap(thread, sizeof *thread);
        return none;
    }
    return thread;
}

/* LAPSE_POOL_COUNT if none is large enough. */
static unsigned pool_for(size_t bytes)
{
    unsigned pool = LAPSE_SPAN_POOL + 1;
    while (pool < LAPSE_POOL_COUNT && bytes > ((size_t)LAPSE_POOL_BYTES << pool) - sizeof(struct lapse_pool_block))
        pool++;
    return pool;
}

void *lapse_span_allocate(size_t bytes)
{
    unsigned pool = pool_for(bytes);
    if (pool == LAPSE_POOL_COUNT)
        return lapse_os_map(bytes);
    struct lapse_span_thread *thread = lapse_span_thread();
    if (!thread || thread->is_busy)
        return NULL;
    lapse_span_thread_set_busy(thread, true);
    struct lapse_pool_block *block = lapse_pool_take(&thread->pools[pool], pool);
    lapse_span_thread_set_busy(thread, false);
    return block ? memset(block + 1, 0, bytes) : NULL;
}

void lapse_span_release_block(unsigned pool, struct lapse_pool_block *block)
{
    struct lapse_span_thread *thread = lapse_span_thread();
    if (!thread || thread->is_busy) {
        block->next = NULL;
        lapse_pool_push_batch(pool, block);
        return;
    }
    lapse_span_thread_set_busy(thread, true);
    lapse_pool_give(&thread->pools[pool], pool, block);
    lapse_span_thread_set_busy(thread, false);
}

void lapse_span_free(void *memory, size_t bytes)
{
    unsigned pool = pool_for(bytes);
    if (pool == LAPSE_POOL_COUNT)
        lapse_os_unmap(memory, bytes);
    else if (memory)
        lapse_span_release_block(pool, (struct lapse_pool_block *)memory - 1);
}
