/* A function's call is a scope whose anchor (record/lane/anchor.h) is the stack pointer at its first hook.
 *
 * A longjmp skips the second hook, and so does an exception in clang's code. So each hook first checks that the frames
 * at the top of the lane's stack are of functions that are still running, and ends those that are not. */
#ifndef LAPSE_FUNCTIONS_CALLS_H
#define LAPSE_FUNCTIONS_CALLS_H

#include "runtime/record/events/scopes.h"

/* What a hook knows. Inlined functions share their holder's stack pointer and return address. */
struct lapse_hook {
    uintptr_t stack_pointer;  /* of its caller */
    uintptr_t return_address; /* the function's */
    uintptr_t place;          /* the hook's own return address */
};

/* Only here does a call put its return address at a known place, just below the caller's stack pointer. */
#ifdef __x86_64__
#define LAPSE_CALLS_PUSH_RETURN_ADDRESS 1
#else
#define LAPSE_CALLS_PUSH_RETURN_ADDRESS 0
#endif

/* In a function's tag: the function frame below it is its caller's, whose stack pointer is just above its return
 * address. */
enum { LAPSE_ANCHOR_HAS_DIRECT_CALLER = LAPSE_CALLS_PUSH_RETURN_ADDRESS ? 4 : 0 };

LAPSE_INLINE uint64_t call_stack_pointer(uint64_t tag)
{
    return tag & ~(uint64_t)(LAPSE_ANCHOR_IS_FUNCTION | LAPSE_ANCHOR_HAS_DIRECT_CALLER);
}

/* Where the return address is of a function that was called with this stack pointer. */
__attribute__((no_sanitize("address", "thread"))) static inline uintptr_t word_below(uint64_t stack_pointer)
{
    return ((const volatile uintptr_t *)(uintptr_t)stack_pointer)[-1];
}

/* A compiler may jump to the second hook, once the function has given up its stack frame. */
LAPSE_INLINE bool hook_is_tail_call(struct lapse_hook hook)
{
    return hook.place == hook.return_address;
}

LAPSE_INLINE struct lapse_call call_of(struct lapse_hook hook)
{
    return (struct lapse_call){ (uint32_t)hook.return_address, (uint32_t)hook.place };
}

/* The lane can_begin_fast(), and the label is short. Gives the lane back. */
LAPSE_INLINE void begin_call_fast(struct lapse_lane *lane, size_t length, lapse_label label, uint64_t tag,
                                  struct lapse_hook hook)
{
    lane->stack.top[1].call = call_of(hook);
    begin_fast(lane, length, label, tag, 0, 0);
}

/* The same for a lane that can_hold_fast(). */
LAPSE_INLINE void hold_call_fast(struct lapse_lane *lane, lapse_label label, uint64_t tag, struct lapse_hook hook)
{
    lane->stack.top[1].call = call_of(hook);
    hold_fast(lane, label, tag, 0);
}

/* These cope with anything. `taken` is from lane_take(). The hook's members come one by one, to stay in registers. */
void lapse_call_begin(struct lapse_lane *taken, lapse_label label, uintptr_t stack_pointer, uintptr_t return_address,
                      uintptr_t place);
void lapse_call_end(struct lapse_lane *taken, lapse_label label, uintptr_t stack_pointer, bool is_tail_call);

/* When the thread last called longjmp(), or 0. */
extern LAPSE_HIDDEN LAPSE_THREAD_LOCAL uint64_t lapse_jump_ticks;

#endif
