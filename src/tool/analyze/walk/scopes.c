/* Each thread's stack of open scopes: nesting, self time, recursion, and the subtraction of overhead.
 *
 * Every scope has a frame, so that self time is the same under any filter. Only *shown* frames reach the visitor, and
 * only they are linked: to their parent, and to the outermost shown frame of their name, which a chained hash table
 * finds in constant time at any depth. Frames are linked and unlinked in stack order. */
#include "tool/analyze/distribution.h"
#include "tool/analyze/walk/walker.h"

#include <string.h>

enum { FIRST_CAPACITY = 8 };

enum frame_flag {
    FRAME_SHOWN = 1,
    FRAME_WANTED = 2,         /* it passes every filter but the window */
    FRAME_INSIDE = 4,         /* it matches the `inside` filter */
    FRAME_HAS_REFERENCES = 8, /* it holds attributes or a span */
    FRAME_ORDINARY = FRAME_SHOWN | FRAME_WANTED,
};

struct scope_frame {
    struct instance instance;
    struct scope_frame *outermost; /* of its name; perhaps itself */
    struct scope_frame *next;      /* in its chain, if it is outermost */
    /* For an outermost frame, the length of the recursive calls that have ended in it. Any other frame holds its
     * outermost's figure as it was at its own begin. */
    int64_t nested_ns;
    uint32_t flags;
    /* The rest is not set by walk_scopes_follow_plain(). */
    struct tracked_span *span; /* with FRAME_HAS_REFERENCES */
    int64_t entered_ns;        /* a turn's start, whatever the window */
    double owed_ns;            /* overhead in its self time */
    int64_t removed_ns;        /* overhead that was taken out of its children */
};

static inline void link_frame(struct walked_thread *thread, struct scope_frame *frame)
{
    uint32_t name = frame->instance.name;
    struct scope_frame **chain = &thread->chains[name & (thread->capacity - 1)];
    struct scope_frame *outermost = *chain;
    while (outermost && outermost->instance.name != name)
        outermost = outermost->next;
    if (G_LIKELY(!outermost)) {
        outermost = frame;
        frame->next = *chain;
        *chain = frame;
    }
    frame->outermost = outermost;
    frame->instance.parent = thread->visible;
    thread->visible = &frame->instance;
}

static inline void unlink_frame(struct walked_thread *thread, const struct scope_frame *frame)
{
    if (G_LIKELY(frame->outermost == frame))
        thread->chains[frame->instance.name & (thread->capacity - 1)] = frame->next;
    thread->visible = frame->instance.parent;
}

static void link_from(struct walked_thread *thread, struct scope_frame *frame)
{
    for (; frame <= thread->top; frame++)
        if (frame->flags & FRAME_SHOWN)
            link_frame(thread, frame);
}

static inline void show(const struct visitor *visitor, struct walked_thread *thread, struct scope_frame *frame)
{
    link_frame(thread, frame);
    frame->nested_ns = 0;
    if (G_UNLIKELY(frame->outermost != frame)) {
        frame->instance.flags |= INSTANCE_RECURSIVE;
        frame->nested_ns = frame->outermost->nested_ns;
    }
    frame->instance.depth = thread->shown_count++;
    if (visitor->begin)
        visitor->begin(visitor->context, &frame->instance);
}

/* `has_length` is false for one that is open or lost. */
static inline void conclude(const struct visitor *visitor, struct walked_thread *thread, struct scope_frame *frame,
                            bool has_length)
{
    struct instance *instance = &frame->instance;
    int64_t length_ns = instance->end_ns - instance->start_ns;
    if (G_LIKELY(frame->outermost == frame)) {
        instance->total_ns = has_length ? length_ns : frame->nested_ns;
    } else {
        instance->total_ns = 0;
        if (has_length)
            frame->outermost->nested_ns = add_durations(frame->nested_ns, length_ns);
    }
    LAPSE_ASSERT(thread->shown_count > 0);
    thread->shown_count--;
    if (visitor->end)
        visitor->end(visitor->context, instance);
}

/* Member by member: a compound literal would clear the whole frame first. */
static inline void start_instance(struct instance *instance, const struct event *event, uint32_t name)
{
    instance->start_ns = event->time_ns;
    instance->self_ns = 0;
    instance->label = event->label;
    instance->name = name;
    instance->thread = instance->end_thread = event->thread;
    instance->kind = INSTANCE_SCOPE;
    instance->flags = 0;
    instance->id = 0;
    instance->attributes = NULL;
    instance->user[0] = instance->user[1] = 0;
}

const struct event *walk_scopes_follow_plain(struct walker *walker, const struct event *event, const struct event *end)
{
    const uint32_t id = event->thread;
    if (!walker->threads[id].frames || walker->threads[id].is_resuming ||
        event->time_ns < walker->threads[id].cursor_ns)
        return event;
    /* Copies, which can stay in registers across the visitor's calls. */
    struct walked_thread thread = walker->threads[id];
    const struct visitor visitor = { .context = walker->visitor.context,
                                     .begin = walker->visitor.begin,
                                     .end = walker->visitor.end };
    const struct label_facts *labels = walker->labels;
    const struct scope_frame *last = thread.frames + thread.capacity - 1;
    const struct event *first = event;

    for (; event < end && event->thread == id; event++) {
        struct scope_frame *top = thread.top;
        if (event->kind == EVENT_BEGIN) {
            if (G_UNLIKELY(event->flags || event->id || (event->attributes && walker->keeps_attributes) || top == last))
                break;
            top->instance.self_ns += event->time_ns - thread.cursor_ns;
            thread.cursor_ns = event->time_ns;
            thread.top = ++top;
            top->flags = FRAME_ORDINARY;
            start_instance(&top->instance, event, labels[event->label].name);
            show(&visitor, &thread, top);
        } else if (G_LIKELY(event->kind == EVENT_END && !event->position && top->flags == FRAME_ORDINARY)) {
            top->instance.self_ns += event->time_ns - thread.cursor_ns;
            top->instance.end_ns = thread.cursor_ns = event->time_ns;
            conclude(&visitor, &thread, top, true);
            unlink_frame(&thread, top);
            thread.top--;
        } else {
            break;
        }
    }
    walker->threads[id] = thread;
    walker->selection->matched += (uint64_t)(event - first);
    return event;
}

static void show_if_wanted(struct walker *walker, struct walked_thread *thread, struct scope_frame *frame)
{
    if (!(frame->flags & FRAME_WANTED) || frame->instance.start_ns >= walker->to_ns)
        return;
    if (frame->instance.start_ns < walker->from_ns) {
        frame->instance.start_ns = walker->from_ns;
        frame->instance.flags |= INSTANCE_CLIPPED;
    }
    frame->flags |= FRAME_SHOWN;
    walker->selection->matched++;
    show(&walker->visitor, thread, frame);
}

static void enter_window(struct walker *walker, struct walked_thread *thread)
{
    thread->has_reached_window = true;
    if (thread->frames)
        for (struct scope_frame *frame = thread->frames + 1; frame <= thread->top; frame++)
            show_if_wanted(walker, thread, frame);
}

/* Charges self time up to `time_ns`, and shows the open scopes if that enters the window. An end exactly at the
 * window's start (`is_ending`) does not enter it. */
void walk_scopes_reach(struct walker *walker, struct walked_thread *thread, int64_t time_ns, bool is_ending)
{
    if (!thread->has_reached_window) {
        if (time_ns < walker->from_ns || (time_ns == walker->from_ns && is_ending))
            return;
        enter_window(walker, thread);
    }
    time_ns = MIN(time_ns, walker->to_ns);
    if (time_ns > thread->cursor_ns) {
        if (thread->frames && !thread->is_resuming)
            thread->top->instance.self_ns += time_ns - thread->cursor_ns;
        thread->cursor_ns = time_ns;
    }
    thread->is_resuming = false;
}

static struct scope_frame *push_frame(struct walked_thread *thread)
{
    size_t depth = thread->frames ? (size_t)(thread->top - thread->frames) : 0;
    if (depth + 1 >= thread->capacity) {
        thread->capacity = MAX(2 * thread->capacity, FIRST_CAPACITY);
        thread->frames = g_renew(struct scope_frame, thread->frames, thread->capacity);
        thread->frames[0] = (struct scope_frame){ 0 };
        thread->top = thread->frames + depth;
        g_free(thread->chains);
        thread->chains = g_new0(struct scope_frame *, thread->capacity);
        thread->visible = NULL;
        link_from(thread, thread->frames + 1);
    }
    return ++thread->top;
}

void walk_scopes_begin(struct walker *walker, const struct event *event)
{
    struct walked_thread *thread = &walker->threads[event->thread];
    if (!(event->flags & (EVENT_RESTATED | EVENT_PLACEHOLDER))) {
        walk_scopes_reach(walker, thread, event->time_ns, false);
    } else if (event->time_ns >= walker->from_ns || event->time_ns + event->duration_ns > walker->from_ns) {
        thread->is_resuming = true;
        walk_scopes_reach(walker, thread, event->time_ns, false);
        thread->is_resuming = true;
    }

    struct scope_frame *frame = push_frame(thread);
    const struct label_facts none = { 0 };
    const struct label_facts *label = event->flags & EVENT_PLACEHOLDER ? &none : &walker->labels[event->label];
    start_instance(&frame->instance, event, label->name);
    frame->flags = label->is_inside ? FRAME_INSIDE : 0;
    frame->span = event->id ? walk_spans_enter(walker, event) : NULL;
    frame->entered_ns = event->time_ns;
    frame->owed_ns = 0;
    frame->removed_ns = 0;
    thread->inside_count += label->is_inside;
    if (event->id) {
        frame->instance.kind = INSTANCE_TURN;
        frame->instance.id = event->id;
    }
    if (label->passes &&
        walker_wants(walker, event, frame->span ? walk_spans_attributes(frame->span) : event->attributes)) {
        frame->flags |= FRAME_WANTED;
        if (frame->span)
            frame->instance.attributes = attributes_share(walk_spans_attributes(frame->span));
        else if (walker->keeps_attributes)
            frame->instance.attributes = attributes_copy(event->attributes);
    }
    if (frame->span || frame->instance.attributes)
        frame->flags |= FRAME_HAS_REFERENCES;
    if (thread->has_reached_window)
        show_if_wanted(walker, thread, frame);
}

/* Takes the cost of its own calls and of its children's out of a scope that has ended, and charges its parent. */
static void subtract_overhead(struct walker *walker, struct walked_thread *thread, struct scope_frame *frame)
{
    const struct process *process = model_process(walker->model, thread->process);
    struct instance *instance = &frame->instance;
    double owed_ns = thread->owed_ns + frame->owed_ns + process->overhead_inside_ns;
    bool can_pay = owed_ns < (double)instance->self_ns;
    int64_t paid_ns = can_pay ? (int64_t)owed_ns : instance->self_ns;
    thread->owed_ns = can_pay ? owed_ns - (double)paid_ns : 0;
    int64_t in_children_ns = instance->end_ns - instance->start_ns - instance->self_ns;
    int64_t removed_ns = paid_ns + MIN(frame->removed_ns, in_children_ns);
    instance->self_ns -= paid_ns;
    instance->end_ns -= removed_ns;
    frame[-1].owed_ns += MAX(process->overhead_around_ns - process->overhead_inside_ns, 0);
    frame[-1].removed_ns = add_durations(frame[-1].removed_ns, removed_ns);
}

/* Takes a frame out of the stack at any depth. Those above it move down, and are linked again. */
static void remove_frame(struct walked_thread *thread, struct scope_frame *frame)
{
    bool is_shown = frame->flags & FRAME_SHOWN;
    bool was_outlived = is_shown && !(frame->instance.flags & (INSTANCE_OPEN | INSTANCE_LOST | INSTANCE_RUNNING));
    for (struct scope_frame *above = thread->top; above > frame; above--) {
        if (!(above->flags & FRAME_SHOWN))
            continue;
        unlink_frame(thread, above);
        if (was_outlived)
            above->instance.flags |= INSTANCE_CROSSING;
        if (above->outermost == frame)
            above->nested_ns = 0;
    }
    if (is_shown)
        unlink_frame(thread, frame);
    if (frame < thread->top)
        memmove(frame, frame + 1, (size_t)(thread->top - frame) * sizeof *frame);
    thread->top--;
    link_from(thread, frame);
}

void walk_scopes_end(struct walker *walker, uint32_t thread_id, uint32_t position, int64_t time_ns, uint16_t flags)
{
    struct walked_thread *thread = &walker->threads[thread_id];
    walk_scopes_reach(walker, thread, time_ns, true);
    LAPSE_ASSERT(thread->frames && position < thread->top - thread->frames);
    struct scope_frame *frame = thread->top - position;
    struct instance *instance = &frame->instance;
    struct tracked_span *span = frame->flags & FRAME_HAS_REFERENCES ? frame->span : NULL;
    instance->end_ns = MAX(thread->cursor_ns, instance->start_ns);
    instance->flags |= window_ending(walker, time_ns, flags);
    if (walker->selection->subtracts_overhead && thread->has_reached_window && instance->start_ns < walker->to_ns) {
        instance->start_ns = MAX(instance->start_ns, walker->from_ns);
        subtract_overhead(walker, thread, frame);
    }
    if (frame->flags & FRAME_SHOWN) {
        if (span) {
            attributes_release(instance->attributes);
            instance->attributes = attributes_share(walk_spans_attributes(span));
        }
        walker->selection->matched += !flags;
        walker->model->problems[PROBLEM_OPEN_SCOPES] += (instance->flags & INSTANCE_OPEN) != 0;
        conclude(&walker->visitor, thread, frame, instance_has_ended(instance));
    }
    if (span)
        walk_spans_exit(walker, span, frame->entered_ns, time_ns);
    attributes_release(instance->attributes);
    thread->inside_count -= (frame->flags & FRAME_INSIDE) != 0;
    remove_frame(thread, frame);
}

void walk_scopes_amend(struct walker *walker, const struct event *event)
{
    struct scope_frame *frame = walker->threads[event->thread].top - event->position;
    if (!(frame->flags & FRAME_HAS_REFERENCES))
        frame->span = NULL;
    if (frame->span) {
        walk_spans_amend(walker, frame->span, event->attributes);
    } else if (walker->keeps_attributes && frame->flags & FRAME_WANTED) {
        frame->flags |= FRAME_HAS_REFERENCES;
        if (!attributes_amend(&frame->instance.attributes, event->attributes, false))
            walker->model->problems[PROBLEM_CUT_TEXTS]++;
    }
}

void walk_scopes_stall(struct walker *walker, const struct event *event)
{
    struct walked_thread *thread = &walker->threads[event->thread];
    int64_t start_ns = event->time_ns - CLAMP(event->duration_ns, 0, event->time_ns);
    if (!window_meets(walker, start_ns, event->time_ns))
        return;
    start_ns = window_clamp(walker, start_ns);
    int64_t end_ns = window_clamp(walker, event->time_ns);
    if (walker->selection->subtracts_overhead && thread->frames)
        thread->top->owed_ns += (double)(end_ns - start_ns);
    if (walker->visitor.stall && thread->passes && (!walker->selection->filter.inside || thread->inside_count))
        walker->visitor.stall(walker->visitor.context, event->thread, start_ns, end_ns);
}

void walk_scopes_finish(struct walker *walker, uint32_t thread_id, int64_t time_ns, uint16_t flags)
{
    struct walked_thread *thread = &walker->threads[thread_id];
    while (thread->top != thread->frames)
        walk_scopes_end(walker, thread_id, 0, time_ns, flags);
    g_clear_pointer(&thread->frames, g_free);
    g_clear_pointer(&thread->chains, g_free);
    thread->top = NULL;
    thread->capacity = 0;
}
