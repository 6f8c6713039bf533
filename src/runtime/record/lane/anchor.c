#include "runtime/record/lane/anchor.h"

#include "runtime/os/thread.h"

#include <lapse/site.h>

/* The usual size of a thread's stack. Asking libc for the true one would allocate. */
enum { THREAD_STACK_BYTES = 8 << 20 };

static bool is_on_thread_stack(uint64_t address, bool is_main_thread)
{
    return lapse_os_thread_stack_top(is_main_thread) - address < THREAD_STACK_BYTES;
}

bool lapse_anchor_may_resume(uint64_t anchor, uint64_t ending, uintptr_t stack_pointer, bool is_main_thread)
{
    /* A program built with the first release's headers gives no anchors. */
    if (anchor & LAPSE_TAG_NUMBERED)
        return false;
    if (anchor < stack_pointer)
        return stack_pointer - anchor > LAPSE_NEAR_STACK_BYTES &&
               !(is_on_thread_stack(anchor, is_main_thread) && is_on_thread_stack(stack_pointer, is_main_thread));
    /* In the running function's own frame are the scopes of functions that were inlined there, and of coroutines. */
    bool is_beside_ending =
        anchor - stack_pointer < LAPSE_NEAR_STACK_BYTES && ending - stack_pointer < LAPSE_NEAR_STACK_BYTES;
    return !is_beside_ending || (anchor & LAPSE_ANCHOR_MAY_BE_IN_COROUTINE);
}
