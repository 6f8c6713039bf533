/* An argument belongs to the innermost scope that is open when it is stored. A static scope is unknown until it ends,
 * so each thread's arguments wait here, on a stack, and a scope that ends takes those that were stored inside it. */
#ifndef LAPSE_OPENUSD_ARGUMENTS_H
#define LAPSE_OPENUSD_ARGUMENTS_H

#include "format/compiler.h"
#include "runtime/os/thread.h"

#include <lapse/base.h>

extern LAPSE_HIDDEN LAPSE_THREAD_LOCAL size_t lapse_usd_argument_count;

static inline bool lapse_usd_has_arguments(void)
{
    return lapse_usd_argument_count != 0;
}

/* `depth` is the number of the thread's scopes that have had a begin event, and no end. A string is copied, but the key
 * is not. When the stack is full, all that wait are dropped, and that is counted. */
void lapse_usd_add_argument(struct lapse_field field, uint64_t ticks, uint32_t depth);

/* Removes those from that time on, at that depth or deeper. They last until the next is added. Some must be waiting. */
const struct lapse_field *lapse_usd_take_arguments(uint64_t ticks, uint32_t depth, size_t *count);

#endif
