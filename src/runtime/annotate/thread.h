/* What spans and the forwarder keep for each thread. It is made on first use, and freed when the thread exits. */
#ifndef LAPSE_ANNOTATE_THREAD_H
#define LAPSE_ANNOTATE_THREAD_H

#include "runtime/annotate/pool.h"
#include "runtime/os/thread.h"

/* Items of one size, innermost last. All zero is empty. */
struct lapse_stack {
    void *items;
    size_t count, capacity, mapped_bytes;
};

struct lapse_annotator {
    bool is_busy;              /* set while `turns` or `pools` change, so that a signal handler leaves them alone */
    uint32_t running_layers;   /* the gate bits of the layers whose callbacks this thread is in */
    struct lapse_stack turns;  /* of struct lapse_turn */
    struct lapse_stack pushes; /* what the forwarder has opened in the tool */
    struct lapse_pool_cache pools[LAPSE_POOL_COUNT];
};

extern LAPSE_THREAD_LOCAL struct lapse_annotator *lapse_this_annotator;

struct lapse_annotator *lapse_annotator_create(void);

/* The calling thread's, or NULL if memory has run out. */
static inline struct lapse_annotator *lapse_annotator(void)
{
    return __builtin_expect(lapse_this_annotator != NULL, 1) ? lapse_this_annotator : lapse_annotator_create();
}

/* The fences order the flag against the changes that it guards, as a signal handler on this thread sees them. */
static inline void lapse_annotator_set_busy(struct lapse_annotator *thread, bool is_busy)
{
    atomic_signal_fence(memory_order_seq_cst);
    thread->is_busy = is_busy;
    atomic_signal_fence(memory_order_seq_cst);
}

/* Returns false at LAPSE_MAX_DEPTH, or if memory has run out. */
bool lapse_stack_grow(struct lapse_stack *stack, size_t item_bytes);

static inline bool lapse_stack_make_room(struct lapse_stack *stack, size_t item_bytes)
{
    return __builtin_expect(stack->count < stack->capacity, 1) || lapse_stack_grow(stack, item_bytes);
}

void lapse_stack_remove(struct lapse_stack *stack, size_t index, size_t item_bytes);

#endif
