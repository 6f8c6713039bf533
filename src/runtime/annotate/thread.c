#include "runtime/annotate/thread.h"

#include "runtime/annotate/context.h"
#include "runtime/annotate/span/span.h"
#include "runtime/os/memory.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

enum { FIRST_STACK_BYTES = 4096 };

LAPSE_THREAD_LOCAL struct lapse_annotator *lapse_this_annotator;

static pthread_key_t exit_key;
static atomic_bool has_exit_key;

static void destroy(void *annotator)
{
    struct lapse_annotator *thread = annotator;
    lapse_span_abandon_turns(thread);
    lapse_this_annotator = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    lapse_pool_flush(thread->pools);
    lapse_os_unmap(thread->turns.items, thread->turns.mapped_bytes);
    lapse_os_unmap(thread->pushes.items, thread->pushes.mapped_bytes);
    lapse_os_unmap(thread, sizeof *thread);
}

/* Early, since glibc allocates for any key but the first 32. */
__attribute__((constructor(101))) static void create_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, destroy) == 0;
}

/* A copy of Lapse inside a plug-in may be unloaded before the threads that used it exit. */
__attribute__((destructor(101))) static void delete_exit_key(void)
{
    if (atomic_exchange(&has_exit_key, false))
        pthread_key_delete(exit_key);
}

struct lapse_annotator *lapse_annotator_create(void)
{
    struct lapse_annotator *thread = lapse_os_map(sizeof *thread), *none = NULL;
    if (!thread)
        return NULL;
    /* A signal handler may have got here first. */
    if (!__atomic_compare_exchange_n(&lapse_this_annotator, &none, thread, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
        lapse_os_unmap(thread, sizeof *thread);
        return none;
    }
    int saved_errno = errno;
    if (has_exit_key)
        pthread_setspecific(exit_key, thread);
    errno = saved_errno;
    return thread;
}

uintptr_t lapse_context_self(void)
{
    return (uintptr_t)&lapse_this_annotator;
}

bool lapse_stack_grow(struct lapse_stack *stack, size_t item_bytes)
{
    size_t bytes = stack->items ? 2 * stack->mapped_bytes : FIRST_STACK_BYTES;
    void *items = stack->count < LAPSE_MAX_DEPTH ? lapse_os_map(bytes) : NULL;
    if (!items)
        return false;
    if (stack->items)
        memcpy(items, stack->items, stack->count * item_bytes);
    lapse_os_unmap(stack->items, stack->mapped_bytes);
    *stack = (struct lapse_stack){ items, stack->count, bytes / item_bytes, bytes };
    return true;
}

void lapse_stack_remove(struct lapse_stack *stack, size_t index, size_t item_bytes)
{
    char *item = (char *)stack->items + index * item_bytes;
    stack->count--;
    memmove(item, item + item_bytes, (stack->count - index) * item_bytes);
}
