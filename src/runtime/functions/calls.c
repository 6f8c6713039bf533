/* Finds the calls that a jump has left. Stacks grow down, so a function that is still running has its stack pointer
 * above the place of a new call's return address. */
#include "runtime/functions/calls.h"

#include "runtime/functions/interruptions.h"
#include "runtime/os/thread.h"

/* How many frames a call from code without hooks looks at, since that code may have covered left calls' stack. */
enum { CHECKED_FRAMES = 8, MOST_FRAME_BYTES = 8 << 20 };

LAPSE_THREAD_LOCAL uint64_t lapse_jump_ticks;

/* Or 0, if it has no anchor. */
static uint64_t anchor_of(const struct lapse_frame *frame)
{
    uint64_t tag = frame->tag & ~LAPSE_TAG_SLOW;
    return tag >= LAPSE_TAG_NUMBERED ? 0 : anchor_is_function(tag) ? call_stack_pointer(tag) : tag;
}

static bool is_function(const struct lapse_frame *frame)
{
    return anchor_is_function(frame->tag);
}

/* The stack pointer with which the function was called; or, where that can't be found, the function's own. An old copy
 * of the return address in its frame can make it lower, which takes no running function for one that was left. */
static uintptr_t find_callers_stack(struct lapse_hook hook)
{
    for (uintptr_t at = hook.stack_pointer + sizeof at;
         LAPSE_CALLS_PUSH_RETURN_ADDRESS && at - hook.stack_pointer < MOST_FRAME_BYTES; at += sizeof at)
        if (word_below(at) == hook.return_address)
            return at;
    return hook.stack_pointer + 1;
}

/* Whether memory there is on the stack that the hook is on, rather than on a suspended coroutine's. */
static bool shares_stack(const struct lapse_lane *lane, uint64_t address, uintptr_t stack_pointer)
{
    uint64_t low = address < stack_pointer ? address : stack_pointer, high = address + stack_pointer - low;
    return high - low <= LAPSE_NEAR_STACK_BYTES ||
           !lapse_anchor_may_resume(low & ~UINT64_C(1), high, (uintptr_t)high, lane->thread.is_main);
}

/* Whether the frame is of the function that the new call was inlined into, or of another that was inlined there. If
 * this very hook has an open call in that stack frame, the function was left and has been called again. */
static bool holds_inlined(const struct lapse_lane *lane, const struct lapse_frame *frame, struct lapse_hook hook)
{
    if (!is_function(frame) || frame->call.return_address != (uint32_t)hook.return_address)
        return false;
    for (; frame > lane->stack.frames; frame--) {
        if (!is_function(frame))
            continue;
        if (frame->call.return_address != (uint32_t)hook.return_address || anchor_of(frame) > hook.stack_pointer)
            break;
        if (frame->call.place == (uint32_t)hook.place)
            return false;
    }
    return true;
}

/* The outermost frame that the new call shows to have been left, or NULL. `*caller` gets the innermost function that
 * is still running, or NULL. */
static struct lapse_frame *find_left(struct lapse_lane *lane, struct lapse_hook hook, uintptr_t callers_stack,
                                     const struct lapse_frame **caller)
{
    struct lapse_frame *left = NULL, *frame = lane->stack.top;
    for (*caller = NULL; frame > lane->stack.frames && !*caller; frame--) {
        uint64_t anchor = anchor_of(frame);
        /* A scope's variable in the function's own frame may be that of the function that it was inlined into. */
        bool is_below = anchor && anchor < (is_function(frame) ? callers_stack : hook.stack_pointer);
        if (is_below && !holds_inlined(lane, frame, hook) &&
            (anchor >= hook.stack_pointer || shares_stack(lane, anchor, hook.stack_pointer)))
            left = frame;
        else if (is_function(frame))
            *caller = frame;
        else if (lane->stack.top - frame >= CHECKED_FRAMES && !left)
            break;
    }
    if (!*caller || anchor_of(*caller) <= callers_stack)
        return left;
    /* Code without hooks lies between. It has overwritten the return address of the outermost call that was left. */
    struct lapse_frame *callee = ++frame;
    for (int checked = 0; --frame > lane->stack.frames && checked < CHECKED_FRAMES; checked++) {
        if (!is_function(frame))
            continue;
        if (callee->tag & LAPSE_ANCHOR_HAS_DIRECT_CALLER && anchor_of(frame) > hook.stack_pointer &&
            shares_stack(lane, anchor_of(frame), hook.stack_pointer) &&
            (uint32_t)word_below(anchor_of(frame)) != callee->call.return_address) {
            left = callee;
            *caller = frame;
        }
        callee = frame;
    }
    return left;
}

/* A call that was left ends at the longjmp if there was one, and otherwise now. An annotation is abandoned. */
static void end_left(struct lapse_lane *lane, struct lapse_frame *frame)
{
    uint64_t jump_ticks = lapse_jump_ticks + lane->writer.skew_ticks;
    bool has_jumped = lapse_jump_ticks && jump_ticks >= lane->writer.ticks;
    lapse_lane_leave_frame(lane, frame, has_jumped ? jump_ticks : writer_now(&lane->writer));
}

/* A handler on its own stack, which may lie anywhere, seems to have left the frames that it has interrupted. And after
 * a jump out of it, its own frames seem to be running. Returns whether the hook is in such a handler. */
static bool settle_signal_stack(struct lapse_lane *lane, uintptr_t stack_pointer)
{
    struct lapse_os_signal_stack stack = lapse_os_thread_signal_stack();
    if (stack_pointer - stack.start < stack.bytes)
        return true;
    while (anchor_of(lane->stack.top) - stack.start < stack.bytes)
        end_left(lane, lane->stack.top);
    return false;
}

/* Ends the frames from `first` up that have an anchor between these two, or that lie lower on the same stack. */
static void end_frames_below(struct lapse_lane *lane, struct lapse_frame *first, uintptr_t stack_pointer,
                             uint64_t limit)
{
    for (struct lapse_frame *frame = lane->stack.top; frame >= first; frame--) {
        uint64_t anchor = anchor_of(frame);
        if (anchor && anchor < limit && (anchor >= stack_pointer || shares_stack(lane, anchor, stack_pointer)))
            end_left(lane, frame);
    }
}

void lapse_call_begin(struct lapse_lane *taken, lapse_label label, uintptr_t stack_pointer, uintptr_t return_address,
                      uintptr_t place)
{
    const struct lapse_hook hook = { stack_pointer, return_address, place };
    struct lapse_lane *lane = lane_can_start_fast(taken) ? taken : lapse_lane_enter(taken);
    if (!lane) {
        lapse_interruption_begin(label);
        return;
    }
    if (lapse_jump_ticks)
        settle_signal_stack(lane, stack_pointer);
    uintptr_t callers_stack = find_callers_stack(hook);
    const struct lapse_frame *caller;
    struct lapse_frame *left = find_left(lane, hook, callers_stack, &caller);
    bool is_direct = caller && anchor_of(caller) == callers_stack;
    if (left && !settle_signal_stack(lane, stack_pointer))
        end_frames_below(lane, left, stack_pointer,
                         caller && anchor_of(left) >= callers_stack ? anchor_of(caller) : callers_stack);
    lapse_jump_ticks = 0;

    uint64_t tag = stack_pointer | LAPSE_ANCHOR_IS_FUNCTION | (is_direct ? LAPSE_ANCHOR_HAS_DIRECT_CALLER : 0);
    if (label_is_short(label) && can_begin_fast(lane) && !lane->writer.mistakes) {
        begin_call_fast(lane, lane->writer.length, label, tag, hook);
        return;
    }
    if (label_is_short(label) && can_hold_fast(lane) && !lane->writer.mistakes) {
        hold_call_fast(lane, label, tag, hook);
        return;
    }
    if (lapse_lane_add_frame(lane, label, tag)) {
        /* A hidden frame too must be found by its label. */
        lane->stack.top->label = label & LAPSE_LABEL_ID;
        lane->stack.top->call = call_of(hook);
    }
    lane_close(lane);
}

/* The frame of the call that is returning, or NULL if it has none. Inner calls of the same function may have been left.
 * They lie below the stack pointer, as does the call itself after it has given up its stack frame. */
static struct lapse_frame *find_returning(struct lapse_lane *lane, uint32_t label, uintptr_t stack_pointer,
                                          bool is_tail_call)
{
    struct lapse_frame *lower = NULL;
    for (struct lapse_frame *frame = lane->stack.top; frame > lane->stack.frames; frame--) {
        if (!is_function(frame))
            continue;
        uint64_t anchor = anchor_of(frame);
        if (anchor < stack_pointer && frame->label == label && (!lower || shares_stack(lane, anchor, stack_pointer)))
            lower = frame;
        else if (anchor >= stack_pointer && lower && (is_tail_call || frame->label != label))
            break;
        else if (anchor >= stack_pointer && frame->label == label && !is_tail_call)
            return frame;
    }
    return lower;
}

void lapse_call_end(struct lapse_lane *taken, lapse_label label, uintptr_t stack_pointer, bool is_tail_call)
{
    struct lapse_lane *lane = lapse_lane_enter(taken);
    if (!lane) {
        lapse_interruption_end(label);
        return;
    }
    if (lapse_jump_ticks)
        settle_signal_stack(lane, stack_pointer);
    struct lapse_frame *frame = find_returning(lane, label & LAPSE_LABEL_ID, stack_pointer, is_tail_call);
    if (frame && frame != lane->stack.top)
        end_frames_below(lane, frame + 1, (uintptr_t)anchor_of(frame), anchor_of(frame) + 1);
    lapse_jump_ticks = 0;
    if (frame)
        lapse_lane_leave_frame(lane, frame, writer_now(&lane->writer));
    lane_close(lane);
    if (lapse_interrupting_calls)
        lapse_interruptions_record();
}
