#include "runtime/record/lane/stack.h"

#include "runtime/os/memory.h"

#include <string.h>

enum { TOKEN_BITS = 43, GROWTH = 8 };

void lapse_scope_stack_init(struct lapse_scope_stack *stack, struct lapse_frame *frames, uint32_t *levels,
                            uint64_t number)
{
    *stack = (struct lapse_scope_stack){ .top = frames,
                                         .ceiling = frames + LAPSE_FIRST_FRAMES - 1,
                                         .last_token = LAPSE_TAG_NUMBERED | (number << TOKEN_BITS) % LAPSE_TAG_NUMBERED,
                                         .levels = levels,
                                         .frames = frames };
    frames->tag = LAPSE_TAG_SLOW;
}

bool lapse_scope_stack_grow(struct lapse_scope_stack *stack)
{
    LAPSE_ASSERT(stack->top == stack->ceiling);
    size_t count = (size_t)(stack->ceiling + 1 - stack->frames);
    size_t more = count * GROWTH < LAPSE_MAX_DEPTH ? count * GROWTH : LAPSE_MAX_DEPTH;
    struct lapse_frame *frames = more > count ? lapse_os_map(more * sizeof *frames) : NULL;
    if (!frames)
        return false;
    memcpy(frames, stack->frames, count * sizeof *frames);
    if (count > LAPSE_FIRST_FRAMES)
        lapse_os_unmap(stack->frames, count * sizeof *frames);
    stack->frames = frames;
    stack->top = frames + count - 1;
    stack->ceiling = frames + more - 1;
    return true;
}

void lapse_scope_stack_hide_all(struct lapse_scope_stack *stack)
{
    for (struct lapse_frame *frame = stack->top; frame > stack->frames; frame--) {
        frame->tag |= LAPSE_TAG_SLOW;
        frame->flags = LAPSE_FRAME_HIDDEN;
    }
    stack->hidden_count = (uint32_t)(stack->top - stack->frames);
}

void lapse_scope_stack_clear(struct lapse_scope_stack *stack)
{
    for (; stack->top > stack->frames; stack->top--)
        if (tag_kind(stack->top->tag) == LAPSE_TAG_PUSH)
            stack->levels[tag_value(stack->top->tag)] = 0;
    stack->hidden_count = 0;
    stack->excess_count = 0;
}

struct lapse_frame *lapse_scope_stack_find(const struct lapse_scope_stack *stack, uint64_t tag)
{
    for (struct lapse_frame *frame = stack->top; frame > stack->frames; frame--)
        if ((frame->tag & ~LAPSE_TAG_SLOW) == tag)
            return frame;
    return NULL;
}

uint64_t lapse_scope_stack_position(const struct lapse_scope_stack *stack, const struct lapse_frame *frame)
{
    uint64_t position = (uint64_t)(stack->top - frame);
    while (stack->hidden_count && frame < stack->top)
        position -= ((++frame)->flags & LAPSE_FRAME_HIDDEN) != 0;
    return position;
}

void lapse_scope_stack_remove(struct lapse_scope_stack *stack, struct lapse_frame *frame)
{
    LAPSE_ASSERT(frame > stack->frames && frame <= stack->top);
    stack->hidden_count -= (frame->flags & LAPSE_FRAME_HIDDEN) != 0;
    if (frame < stack->top)
        memmove(frame, frame + 1, (size_t)(stack->top - frame) * sizeof *frame);
    stack->top--;
}
