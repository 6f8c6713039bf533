/* Tells a scope that a longjmp has skipped from one that is only suspended, in a fiber or a coroutine.
 *
 * A scope's *anchor* is the address of the variable that will end it, and serves as its token. A skipped scope's anchor
 * is on the stack that the thread is using, and a suspended one's is on another stack or in the heap. */
#ifndef LAPSE_RECORD_LANE_ANCHOR_H
#define LAPSE_RECORD_LANE_ANCHOR_H

#include "runtime/record/events.h"
#include "runtime/record/lane/stack.h"

/* This much below the stack pointer is surely the same stack, since the recorder itself may need it. */
enum { LAPSE_NEAR_STACK_BYTES = 8 << 10 };

/* Added to the anchor of a traced function's call, which is a stack pointer. A variable's address never has this bit.
 */
enum { LAPSE_ANCHOR_IS_FUNCTION = 2 };

LAPSE_INLINE bool anchor_is_function(uint64_t tag)
{
    return (tag & ~LAPSE_TAG_SLOW) < LAPSE_TAG_NUMBERED && tag & LAPSE_ANCHOR_IS_FUNCTION;
}

/* Whether a frame's tag is the anchor of a scope whose function can't be running, now that one begins at `home`: it
 * lies just below the stack pointer, or the new scope has taken its place. */
LAPSE_INLINE bool anchor_is_skipped(uint64_t tag, struct lapse_scope_home home)
{
    return (uint64_t)home.stack_pointer - tag - 1 < LAPSE_NEAR_STACK_BYTES || (tag == home.anchor && home.anchor);
}

/* Whether a token scope may still end, although one that was begun before it, with the anchor `ending`, is ending now
 * in a function with this stack pointer. */
bool lapse_anchor_may_resume(uint64_t anchor, uint64_t ending, uintptr_t stack_pointer, bool is_main_thread);

#endif
