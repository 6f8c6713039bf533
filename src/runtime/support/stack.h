/* A stack that one thread owns, which grows in mappings of its own. */
#ifndef LAPSE_SUPPORT_STACK_H
#define LAPSE_SUPPORT_STACK_H

#include "format/compiler.h"
#include "format/format.h"
#include "runtime/os/memory.h"

#include <stdbool.h>
#include <string.h>

/* Items of one size, innermost last. All zero is empty. */
struct lapse_stack {
    void *items;
    size_t count, capacity, mapped_bytes;
};

static inline void lapse_stack_free(struct lapse_stack *stack)
{
    lapse_os_unmap(stack->items, stack->mapped_bytes);
    *stack = (struct lapse_stack){ 0 };
}

/* Makes room for one more item. Returns false at LAPSE_MAX_DEPTH, or if memory has run out. */
static inline bool lapse_stack_make_room(struct lapse_stack *stack, size_t item_bytes)
{
    size_t count = stack->count, bytes = stack->items ? 2 * stack->mapped_bytes : 4096;
    if (LAPSE_LIKELY(count < stack->capacity))
        return true;
    void *items = count < LAPSE_MAX_DEPTH ? lapse_os_map(bytes) : NULL;
    if (!items)
        return false;
    if (stack->items)
        memcpy(items, stack->items, count * item_bytes);
    lapse_stack_free(stack);
    *stack = (struct lapse_stack){ items, count, bytes / item_bytes, bytes };
    return true;
}

static inline void lapse_stack_remove(struct lapse_stack *stack, size_t index, size_t item_bytes)
{
    LAPSE_ASSERT(index < stack->count);
    char *item = (char *)stack->items + index * item_bytes;
    stack->count--;
    memmove(item, item + item_bytes, (stack->count - index) * item_bytes);
}

#endif
