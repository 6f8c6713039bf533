/* What spans keep for each thread. It is made on first use, and freed when the thread exits. */
#ifndef LAPSE_ANNOTATE_SPAN_THREAD_H
#define LAPSE_ANNOTATE_SPAN_THREAD_H

#include "runtime/annotate/span/pool.h"
#include "runtime/os/thread.h"
#include "runtime/os/thread_exit.h"
#include "runtime/support/stack.h"

struct lapse_span_thread {
    bool is_busy;             /* set while `turns` or `pools` change, so that a signal handler leaves them alone */
    uint32_t running_layers;  /* the gate bits of the layers whose callbacks this thread is in */
    struct lapse_stack turns; /* of struct lapse_turn */
    struct lapse_pool_cache pools[LAPSE_POOL_COUNT];
    struct lapse_os_exit_hook turns_hook; /* registered once the thread has entered a span with an extension */
};

extern LAPSE_THREAD_LOCAL struct lapse_span_thread *lapse_current_span_thread;

struct lapse_span_thread *lapse_span_thread_create(void);

/* The calling thread's, or NULL if memory has run out. */
static inline struct lapse_span_thread *lapse_span_thread(void)
{
    return LAPSE_LIKELY(lapse_current_span_thread) ? lapse_current_span_thread : lapse_span_thread_create();
}

/* The fences order the flag against the changes that it guards, as a signal handler on this thread sees them. */
static inline void lapse_span_thread_set_busy(struct lapse_span_thread *thread, bool is_busy)
{
    LAPSE_ASSERT(thread->is_busy != is_busy);
    atomic_signal_fence(memory_order_seq_cst);
    thread->is_busy = is_busy;
    atomic_signal_fence(memory_order_seq_cst);
}

/* Gives a block back through the calling thread's cache, or straight to the pool if the cache is busy. */
void lapse_span_release_block(unsigned pool, struct lapse_pool_block *block);

/* Zeroed memory of any size, through the calling thread's caches; or NULL. Free it with the same size. */
void *lapse_span_allocate(size_t bytes);
void lapse_span_free(void *memory, size_t bytes);

#endif
