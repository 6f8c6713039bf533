/* The two functions that -finstrument-functions has a program call. libc's own do nothing, and `lapse record
 * --functions` preloads these in their place. Each holds its fast path; all else goes to calls.c. */
#include "runtime/functions/calls.h"
#include "runtime/functions/interruptions.h"
#include "runtime/functions/labels.h"

#define THIS_HOOK(return_address)                                                        \
    ((struct lapse_hook){ (uintptr_t)__builtin_dwarf_cfa(), (uintptr_t)(return_address), \
                          (uintptr_t)__builtin_return_address(0) })

/* A word this close above the stack pointer can be read: no other stack, which might have been freed, ends so near. */
enum { READABLE_STACK_BYTES = 4096 };

LAPSE_NOINLINE static void begin_uncached(uintptr_t function, uintptr_t stack_pointer, uintptr_t return_address,
                                          uintptr_t place)
{
    lapse_label label = lapse_function_label(function);
    if (label)
        lapse_call_begin(lane_take(), label, stack_pointer, return_address, place);
}

LAPSE_NOINLINE static void end_uncached(uintptr_t function, uintptr_t stack_pointer, bool is_tail_call)
{
    lapse_label label = lapse_function_label(function);
    if (label)
        lapse_call_end(lane_take(), label, stack_pointer, is_tail_call);
}

/* Whether the innermost scope is the function that made this call. */
LAPSE_INLINE bool is_called_by(const struct lapse_frame *top, struct lapse_hook hook)
{
    uint64_t callers_stack = call_stack_pointer(top->tag);
    return LAPSE_CALLS_PUSH_RETURN_ADDRESS && top->tag & LAPSE_ANCHOR_IS_FUNCTION &&
           callers_stack - hook.stack_pointer - 1 < READABLE_STACK_BYTES &&
           word_below(callers_stack) == hook.return_address;
}

/* Whether it is the function that this one was inlined into, and this hook has no call open in that stack frame. */
LAPSE_INLINE bool is_inlined_in(const struct lapse_frame *top, struct lapse_hook hook)
{
    const uint64_t tag = hook.stack_pointer | LAPSE_ANCHOR_IS_FUNCTION | LAPSE_ANCHOR_HAS_DIRECT_CALLER;
    if ((top->tag | LAPSE_ANCHOR_HAS_DIRECT_CALLER) != tag || top->call.return_address != (uint32_t)hook.return_address)
        return false;
    do {
        if (top->call.place == (uint32_t)hook.place)
            return false;
    } while (((--top)->tag | LAPSE_ANCHOR_HAS_DIRECT_CALLER) == tag);
    return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)

LAPSE_API LAPSE_HOT void __cyg_profile_func_enter(void *function, void *return_address)
{
    const struct lapse_hook hook = THIS_HOOK(return_address);
    uint64_t label = function_cached_label((uintptr_t)function);
    if (LAPSE_UNLIKELY(label >= LAPSE_FUNCTION_IGNORED)) {
        if (label > LAPSE_FUNCTION_IGNORED)
            begin_uncached((uintptr_t)function, hook.stack_pointer, hook.return_address, hook.place);
        return;
    }
    struct lapse_lane *lane = lane_take();
    size_t length = lane->writer.length;
    uint64_t tag = hook.stack_pointer + LAPSE_ANCHOR_IS_FUNCTION;
    if (can_begin_fast(lane) && LAPSE_LIKELY(is_called_by(lane->stack.top, hook)))
        begin_call_fast(lane, length, (lapse_label)label, tag + LAPSE_ANCHOR_HAS_DIRECT_CALLER, hook);
    else if (can_begin_fast(lane) && is_inlined_in(lane->stack.top, hook))
        begin_call_fast(lane, length, (lapse_label)label, tag, hook);
    else
        lapse_call_begin(lane, (lapse_label)label, hook.stack_pointer, hook.return_address, hook.place);
}

/* The innermost scope must be a call of this function, and no inner one that a jump has left. */
LAPSE_API LAPSE_HOT void __cyg_profile_func_exit(void *function, void *return_address)
{
    const struct lapse_hook hook = THIS_HOOK(return_address);
    uint64_t label = function_cached_label((uintptr_t)function);
    if (LAPSE_UNLIKELY(label >= LAPSE_FUNCTION_IGNORED)) {
        if (label > LAPSE_FUNCTION_IGNORED)
            end_uncached((uintptr_t)function, hook.stack_pointer, hook_is_tail_call(hook));
        return;
    }
    struct lapse_lane *lane = lane_take();
    size_t length = lane->writer.length;
    const struct lapse_frame *top = lane->stack.top;
    if (lane_can_end_fast(lane) && LAPSE_LIKELY(top->label_and_flags == label) &&
        LAPSE_LIKELY(top->tag >= hook.stack_pointer ||
                     (hook_is_tail_call(hook) && top[-1].tag >= hook.stack_pointer)) &&
        LAPSE_LIKELY(!atomic_load_explicit(&lapse_interrupting_calls, memory_order_relaxed)))
        end_fast(lane, length, 0);
    else
        lapse_call_end(lane, (lapse_label)label, hook.stack_pointer, hook_is_tail_call(hook));
}

// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
