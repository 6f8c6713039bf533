/* The index covers the lowest `ranks.count` frames, and is extended to the top whenever a position is not 0. */
#include "tool/analyze/walk/frames.h"

enum { FIRST_CAPACITY = 8 };

/* Where the outermost shown frame of the frame's name hangs in its chain. */
static struct scope_frame **outermost_link(const struct walked_thread *thread, const struct scope_frame *frame)
{
    struct scope_frame **link = &thread->chains[frame->instance.name & (thread->capacity - 1)];
    while ((*link)->instance.name != frame->instance.name)
        link = &(*link)->next;
    return link;
}

/* If its outermost has ended, that one's total took in the recursive calls so far, and the count starts again. */
static void refresh_outermost(const struct walked_thread *thread, struct scope_frame *frame)
{
    if (frame->flags & FRAME_SHOWN && frame->outermost->flags & FRAME_HOLE) {
        frame->outermost = *outermost_link(thread, frame);
        frame->nested_ns = 0;
    }
}

static void rebuild(struct walked_thread *thread, uint32_t capacity)
{
    struct scope_frame *frames = g_new(struct scope_frame, capacity);
    struct scope_frame *top = frames;
    *top = (struct scope_frame){ 0 };
    for (struct scope_frame *frame = thread->frames; frame && frame < thread->top;) {
        if ((++frame)->flags & FRAME_HOLE)
            continue;
        refresh_outermost(thread, frame);
        *++top = *frame;
        top->flags &= ~FRAME_INDEXED;
        top->unshown_below = 0;
    }
    g_free(thread->frames);
    g_free(thread->chains);
    thread->frames = frames;
    thread->top = top;
    thread->chains = g_new0(struct scope_frame *, capacity);
    thread->capacity = capacity;
    thread->visible = NULL;
    thread->ranks.count = thread->holes = 0;
    while (++frames <= top)
        if (frames->flags & FRAME_SHOWN)
            link_frame(thread, frames);
}

void frames_compact(struct walked_thread *thread)
{
    if (thread->ranks.count)
        rebuild(thread, thread->capacity);
}

struct scope_frame *frames_push(struct walked_thread *thread)
{
    if (!thread->frames)
        rebuild(thread, FIRST_CAPACITY);
    else if (thread->top == thread->frames + thread->capacity - 1)
        rebuild(thread, thread->holes > thread->capacity / 2 ? thread->capacity : 2 * thread->capacity);
    (++thread->top)->unshown_below = 0;
    return thread->top;
}

/* The nearest shown frame at or below `start`, or the sentinel. Once a thread has a shown frame, no frame below its top
 * comes to be shown, so what this has passed over can be skipped from then on. */
static struct scope_frame *shown_from(const struct walked_thread *thread, struct scope_frame *start)
{
    struct scope_frame *found = start;
    while (found > thread->frames && !(found->flags & FRAME_SHOWN))
        found -= found->unshown_below + 1;
    for (struct scope_frame *frame = start, *next; frame > found; frame = next) {
        next = frame - frame->unshown_below - 1;
        frame->unshown_below = (uint32_t)(frame - found) - 1;
    }
    return found;
}

/* Frames lie in the order of their starts, and a hole keeps its start. */
struct instance *frames_shown_around(struct walked_thread *thread, int64_t time_ns)
{
    struct scope_frame *found = (struct scope_frame *)thread->visible;
    while (found && found->instance.start_ns > time_ns) {
        struct scope_frame *earlier = thread->frames, *later = found;
        while (later - earlier > 1) {
            struct scope_frame *middle = earlier + (later - earlier) / 2;
            *(middle->instance.start_ns > time_ns ? &later : &earlier) = middle;
        }
        found = shown_from(thread, earlier);
        found = found == thread->frames ? NULL : found;
    }
    return (struct instance *)found;
}

static void index_frame(struct walked_thread *thread, struct scope_frame *frame)
{
    ranks_append(&thread->ranks, 1);
    frame->flags |= FRAME_INDEXED;
    frame->crossed_from = frame - 1;
    if (!(frame->flags & FRAME_SHOWN))
        return;
    frame->child = NULL;
    if (frame->instance.parent)
        ((struct scope_frame *)frame->instance.parent)->child = frame;
    frame->inner = frame->outermost;
    frame->outer = frame->outermost == frame ? frame : frame->outermost->outer;
    frame->inner->outer = frame->outer->inner = frame;
}

struct scope_frame *frames_at(struct walked_thread *thread, uint32_t position)
{
    uint32_t count = (uint32_t)(thread->top - thread->frames);
    LAPSE_ASSERT(position <= count - thread->holes);
    if (position == count - thread->holes)
        return thread->frames;
    while (position && thread->ranks.count < count)
        index_frame(thread, thread->frames + 1 + thread->ranks.count);
    struct scope_frame *frame =
        position ? thread->frames + 1 + ranks_find(&thread->ranks, count - thread->holes - 1 - position) : thread->top;
    if (frame->flags & FRAME_INDEXED)
        refresh_outermost(thread, frame);
    return frame;
}

static void mark_crossing_above(struct walked_thread *thread, struct scope_frame *ended)
{
    for (struct scope_frame *frame = thread->top, *below; frame > ended; frame = below) {
        frame->instance.flags |= frame->flags & FRAME_SHOWN ? INSTANCE_CROSSING : 0;
        below = frame->crossed_from;
        frame->crossed_from = MIN(below, ended);
    }
}

static void unlink_indexed(struct walked_thread *thread, struct scope_frame *frame)
{
    struct scope_frame *parent = (struct scope_frame *)frame->instance.parent;
    if (parent)
        parent->child = frame->child;
    *(frame->child ? &frame->child->instance.parent : &thread->visible) = frame->instance.parent;
    struct scope_frame *inner = frame->inner;
    inner->outer = frame->outer;
    frame->outer->inner = inner;
    if (frame->outermost != frame)
        return;
    *outermost_link(thread, frame) = inner == frame ? frame->next : inner;
    inner->next = frame->next;
    inner->outermost = inner;
    inner->nested_ns = 0;
}

void frames_remove(struct walked_thread *thread, struct scope_frame *frame)
{
    if (!(frame->flags & FRAME_INDEXED)) {
        LAPSE_ASSERT(frame == thread->top);
        if (frame->flags & FRAME_SHOWN)
            unlink_frame(thread, frame);
        thread->top--;
        return;
    }
    if (frame->flags & FRAME_SHOWN) {
        if (!(frame->instance.flags & (INSTANCE_OPEN | INSTANCE_LOST | INSTANCE_RUNNING)))
            mark_crossing_above(thread, frame);
        unlink_indexed(thread, frame);
    }
    ranks_subtract(&thread->ranks, (uint32_t)(frame - thread->frames) - 1, 1);
    frame->flags = FRAME_HOLE;
    frame->unshown_below = 0;
    for (thread->holes++; thread->top->flags & FRAME_HOLE; thread->top--)
        thread->holes--;
    thread->ranks.count = (uint32_t)(thread->top - thread->frames);
}
