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

/* What is less usual is kept out of line, so that the hooks need few registers. This is for a lane that
 * can_begin_fast(), and the next for one that can't. */
LAPSE_HOT LAPSE_NOINLINE static void begin_indirect(struct lapse_lane *lane, uint64_t label, uintptr_t stack_pointer,
                                                    uintptr_t return_address, uintptr_t place)
{
    const struct lapse_hook hook = { stack_pointer, return_address, place };
    if (LAPSE_LIKELY(is_inlined_in(lane->stack.top, hook)))
        begin_call_fast(lane, lane->writer.length, (lapse_label)label, stack_pointer + LAPSE_ANCHOR_IS_FUNCTION, hook);
    else
        lapse_call_begin(lane, (lapse_label)label, stack_pointer, return_address, place);
}

LAPSE_HOT LAPSE_NOINLINE static void begin_held_or_any(struct lapse_lane *lane, uint64_t label, uintptr_t stack_pointer,
                                                       uintptr_t return_address, uintptr_t place)
{
    const struct lapse_hook hook = { stack_pointer, return_address, place };
    uint64_t tag = stack_pointer + LAPSE_ANCHOR_IS_FUNCTION;
    bool may_hold = can_hold_fast(lane);
    if (may_hold && is_called_by(lane->stack.top, hook))
        hold_call_fast(lane, (lapse_label)label, tag + LAPSE_ANCHOR_HAS_DIRECT_CALLER, hook);
    else if (may_hold && is_inlined_in(lane->stack.top, hook))
        hold_call_fast(lane, (lapse_label)label, tag, hook);
    else
        lapse_call_begin(lane, (lapse_label)label, stack_pointer, return_address, place);
}

/* Whether the innermost scope is this call, and no inner one that a jump has left; and no handler's calls wait. */
LAPSE_INLINE bool ends_top(const struct lapse_frame *top, uint64_t label, uintptr_t stack_pointer, bool is_tail_call)
{
    return LAPSE_LIKELY(top->label_and_flags == label) &&
           LAPSE_LIKELY(top->tag >= stack_pointer || (is_tail_call && top[-1].tag >= stack_pointer)) &&
           LAPSE_LIKELY(!atomic_load_explicit(&lapse_interrupting_calls, memory_order_relaxed));
}

LAPSE_HOT LAPSE_NOINLINE static void end_held_or_any(struct lapse_lane *lane, uint64_t label, uintptr_t stack_pointer,
                                                     bool is_tail_call)
{
    if (held_can_be_fast(lane) && ends_top(lane->stack.top, label, stack_pointer, is_tail_call) &&
        lapse_held_take_back_top(lane))
        lane_give_back(lane);
    else
        lapse_call_end(lane, (lapse_label)label, stack_pointer, is_tail_call);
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
    size_t length = writer_length(&lane->writer);
    uint64_t tag = hook.stack_pointer + LAPSE_ANCHOR_IS_FUNCTION;
    if (!can_begin_fast(lane))
        begin_held_or_any(lane, label, hook.stack_pointer, hook.return_address, hook.place);
    else if (LAPSE_LIKELY(is_called_by(lane->stack.top, hook)))
        begin_call_fast(lane, length, (lapse_label)label, tag + LAPSE_ANCHOR_HAS_DIRECT_CALLER, hook);
    else
        begin_indirect(lane, label, hook.stack_pointer, hook.return_address, hook.place);
}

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
    size_t length = writer_length(&lane->writer);
    if (lane_can_end_fast(lane) && ends_top(lane->stack.top, label, hook.stack_pointer, hook_is_tail_call(hook)))
        end_fast(lane, length, 0);
    else
        end_held_or_any(lane, label, hook.stack_pointer, hook_is_tail_call(hook));
}

// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
