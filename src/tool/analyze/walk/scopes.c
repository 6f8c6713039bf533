/* Each thread's stack of open scopes: nesting, self time, recursion, and the subtraction of overhead.
 *
 * Every scope has a frame, so that self time is the same under any filter. */
#include "tool/analyze/distribution.h"
#include "tool/analyze/walk/frames.h"

enum { MOST_UNFRAMED = 32, BULK_SCOPES = 256, FEW_EDGES = 8 };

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
static inline void start_instance(struct instance *instance, const struct event *event, uint32_t name, uint16_t flags)
{
    instance->start_ns = event->time_ns;
    instance->self_ns = 0;
    instance->label = event->label;
    instance->name = name;
    instance->thread = instance->end_thread = event->thread;
    instance->kind = INSTANCE_SCOPE;
    instance->flags = flags;
    instance->id = 0;
    instance->attributes = NULL;
    instance->user[0] = instance->user[1] = 0;
}

/* The hot loop, for a walk with no filter. Returns the first edge that needs more than it does. */
static const struct scope_edge *follow_plain_edges(struct walker *walker, const struct event *run,
                                                   const struct scope_edge *edge, const struct scope_edge *end)
{
    /* Copies, which can stay in registers across the visitor's calls. */
    struct walked_thread thread = walker->threads[run->thread];
    struct event begin = { .thread = run->thread };
    const int64_t base_ns = run->time_ns;
    if (!thread.frames || base_ns + edge->offset_ns < thread.cursor_ns)
        return edge;
    const struct visitor visitor = { .context = walker->visitor.context,
                                     .begin = walker->visitor.begin,
                                     .end = walker->visitor.end };
    const uint16_t flags = thread.usage.flags;
    const struct label_facts *labels = walker->labels;
    const struct scope_frame *last = thread.frames + thread.capacity - 1;
    const struct scope_edge *first = edge;

    for (; edge < end; edge++) {
        struct scope_frame *top = thread.top;
        int64_t time_ns = base_ns + edge->offset_ns;
        if (edge->label != NO_ID) {
            if (G_UNLIKELY(top == last))
                break;
            top->instance.self_ns += time_ns - thread.cursor_ns;
            begin.time_ns = thread.cursor_ns = time_ns;
            begin.label = edge->label;
            thread.top = ++top;
            top->flags = FRAME_ORDINARY;
            start_instance(&top->instance, &begin, labels[begin.label].name, flags);
            show(&visitor, &thread, top);
        } else if (G_LIKELY(top->flags == FRAME_ORDINARY)) {
            top->instance.self_ns += time_ns - thread.cursor_ns;
            top->instance.end_ns = thread.cursor_ns = time_ns;
            conclude(&visitor, &thread, top, true);
            unlink_frame(&thread, top);
            thread.top--;
        } else {
            break;
        }
    }
    struct walked_thread *kept = &walker->threads[begin.thread];
    kept->top = thread.top;
    kept->visible = thread.visible;
    kept->cursor_ns = thread.cursor_ns;
    kept->shown_count = thread.shown_count;
    walker->selection->matched += (uint64_t)(edge - first);
    return edge;
}

/* For a visitor with `end_many`. A scope that begins and ends within the run needs no frame, only a few numbers; those
 * still open afterwards get theirs then. It stops at a begin that may be recursive, and at the end of a frame. */
static const struct scope_edge *follow_unframed_edges(struct walker *walker, const struct event *run,
                                                      const struct scope_edge *edge, const struct scope_edge *end)
{
    struct walked_thread *thread = &walker->threads[run->thread];
    if (!thread->frames || run->time_ns + edge->offset_ns < thread->cursor_ns)
        return edge;
    struct unframed {
        const struct scope_edge *begin;
        int64_t outer_self_ns; /* that of the scope around it, up to this one's begin */
        uint32_t name;
    } stack[MOST_UNFRAMED], *top = stack;
    struct scope_times ended[BULK_SCOPES], *out = ended;
    const struct label_facts *labels = walker->labels;
    struct scope_frame *const *chains = thread->chains;
    const uint32_t chain_mask = thread->capacity - 1;
    const struct scope_edge *first = edge;
    uint64_t open_names = 0; /* a bit for each, modulo 64 */
    /* The innermost scope's self time, less the offset up to which it is counted. */
    int64_t self_ns = thread->top->instance.self_ns - (thread->cursor_ns - run->time_ns);

    for (; edge < end; edge++) {
        int64_t offset_ns = edge->offset_ns;
        if (edge->label != NO_ID) {
            uint32_t name = labels[edge->label].name;
            const struct scope_frame *same = chains[name & chain_mask];
            while (same && same->instance.name != name)
                same = same->next;
            if (G_UNLIKELY(same || open_names >> name % 64 & 1 || top == stack + MOST_UNFRAMED))
                break;
            open_names ^= UINT64_C(1) << name % 64;
            *top++ = (struct unframed){ edge, self_ns + offset_ns, name };
            self_ns = -offset_ns;
            continue;
        }
        if (G_UNLIKELY(top == stack))
            break;
        top--;
        *out++ = (struct scope_times){ offset_ns - top->begin->offset_ns, self_ns + offset_ns, top->name };
        open_names ^= UINT64_C(1) << top->name % 64;
        self_ns = top->outer_self_ns - offset_ns;
        if (G_UNLIKELY(out == ended + BULK_SCOPES))
            walker->visitor.end_many(walker->visitor.context, out = ended, BULK_SCOPES, thread->usage.flags);
    }
    if (edge == first)
        return edge;
    walker->visitor.end_many(walker->visitor.context, ended, (size_t)(out - ended), thread->usage.flags);
    for (const struct unframed *scope = stack; scope < top; scope++) {
        struct event begin = { run->time_ns + scope->begin->offset_ns, .label = scope->begin->label, run->thread };
        thread->top->instance.self_ns = scope->outer_self_ns;
        frames_push(thread)->flags = FRAME_ORDINARY;
        start_instance(&thread->top->instance, &begin, scope->name, thread->usage.flags);
        show(&walker->visitor, thread, thread->top);
    }
    thread->top->instance.self_ns = self_ns + edge[-1].offset_ns;
    thread->cursor_ns = run->time_ns + edge[-1].offset_ns;
    walker->selection->matched += (uint64_t)(edge - first);
    return edge;
}

static void follow_edge(struct walker *walker, const struct event *run, const struct scope_edge *edge)
{
    int64_t time_ns = run->time_ns + edge->offset_ns;
    if (edge->label == NO_ID)
        walk_scopes_end(walker, run->thread, 0, time_ns, 0);
    else
        walk_scopes_begin(walker, &(struct event){ time_ns, .label = edge->label, .thread = run->thread });
}

/* No gap may lie between the thread's cursor and the last of these edges. */
static void follow_edges(struct walker *walker, const struct event *run, const struct scope_edge *edge,
                         const struct scope_edge *end)
{
    while (edge < end) {
        const struct scope_edge *stop = end;
        if (walker->is_plain && walker->visitor.end_many && end - edge >= FEW_EDGES) {
            const struct scope_edge *first = edge;
            edge = follow_unframed_edges(walker, run, edge, end);
            /* Where a begin soon stops it, as in recursion, it is not tried again for a while. */
            bool is_in_vain = edge < end && edge->label != NO_ID && edge - first < FEW_EDGES;
            stop = edge + MIN(end - edge, is_in_vain ? FEW_EDGES * FEW_EDGES : 1);
        }
        if (edge == end || (walker->is_plain && (edge = follow_plain_edges(walker, run, edge, stop)) == stop))
            continue;
        follow_edge(walker, run, edge++);
    }
}

void walk_scopes_follow_run(struct walker *walker, const struct event *run)
{
    const struct walked_thread *thread = &walker->threads[run->thread];
    const struct scope_edge *end = run->edges + run->position;
    walker->selection->seen += run->position - 1;
    for (const struct scope_edge *edge = run->edges; edge < end;) {
        int64_t gap_ns = thread_next_gap_ns(thread, thread->cursor_ns);
        const struct scope_edge *stop = run->time_ns + end[-1].offset_ns <= gap_ns ? end : edge;
        while (stop < end && run->time_ns + stop->offset_ns <= gap_ns)
            stop++;
        follow_edges(walker, run, edge, stop);
        if ((edge = stop) < end)
            follow_edge(walker, run, edge++);
    }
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
    frames_compact(thread);
    if (thread->frames)
        for (struct scope_frame *frame = thread->frames + 1; frame <= thread->top; frame++)
            show_if_wanted(walker, thread, frame);
}

/* Flags the open scopes, which lie across a gap, and returns how much of the time up to `time_ns` was unseen. */
static LAPSE_NOINLINE int64_t cross_gaps(const struct walker *walker, struct walked_thread *thread, int64_t time_ns)
{
    const struct process *process = model_process(walker->model, thread->process);
    bool flags_scopes = !process->is_old || !process->ring_bytes || gaps_count(thread->pauses); /* firmware's */
    /* Those below one that is flagged are flagged too. */
    for (struct scope_frame *frame = thread->top;
         flags_scopes && frame > thread->frames && !(frame->instance.flags & INSTANCE_CLIPPED); frame--)
        frame->instance.flags |= INSTANCE_CLIPPED;
    /* A scope that began in a pause shows that the pause was not its own: it is of another copy of the library, or
     * stands for a switch that was lost. */
    int64_t start_ns = thread->top->instance.start_ns, from_ns = thread->cursor_ns;
    struct gap pause = gaps_after(thread->pauses, start_ns);
    if (pause.start_ns < start_ns && start_ns != walker->from_ns)
        from_ns = MAX(from_ns, pause.end_ns);
    int64_t lost_ns = gaps_length_ns(thread->losses, thread->cursor_ns, time_ns);
    int64_t paused_ns = gaps_length_ns(thread->pauses, from_ns, time_ns);
    if (lost_ns)
        walk_usage_forget(thread);
    return lost_ns + MIN(paused_ns, time_ns - thread->cursor_ns - lost_ns);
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
        if (thread->top != thread->frames) {
            thread->top->instance.self_ns += time_ns - thread->cursor_ns;
            if (G_UNLIKELY(thread_next_gap_ns(thread, thread->cursor_ns) < time_ns))
                thread->top->instance.self_ns -= cross_gaps(walker, thread, time_ns);
        }
        thread->cursor_ns = time_ns;
    }
}

void walk_scopes_begin(struct walker *walker, const struct event *event)
{
    struct walked_thread *thread = &walker->threads[event->thread];
    walker->selection->serial++;
    walk_scopes_reach(walker, thread, event->time_ns, false);

    struct scope_frame *frame = frames_push(thread);
    const struct label_facts none = { 0 };
    const struct label_facts *label = event->flags & EVENT_PLACEHOLDER ? &none : &walker->labels[event->label];
    start_instance(&frame->instance, event, label->name, thread->usage.flags);
    frame->flags = label->is_inside && walker_has_chosen(walker) ? FRAME_INSIDE : 0;
    frame->span = event->id ? walk_spans_enter(walker, event) : NULL;
    frame->entered_ns = event->time_ns;
    frame->owed_ns = 0;
    frame->removed_ns = 0;
    thread->inside_count += frame->flags == FRAME_INSIDE;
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
    if (walker->visitor.shows_hidden && !(frame->flags & FRAME_WANTED) && !(event->flags & EVENT_PLACEHOLDER)) {
        frame->flags |= FRAME_WANTED;
        frame->instance.flags |= INSTANCE_HIDDEN;
    }
    if (frame->span || frame->instance.attributes)
        frame->flags |= FRAME_HAS_REFERENCES;
    if (thread->has_reached_window)
        show_if_wanted(walker, thread, frame);
}

/* Takes the cost of its own calls and of its children's out of a scope that has ended, and charges its parent. */
static void subtract_overhead(struct walker *walker, struct walked_thread *thread, struct scope_frame *frame,
                              struct scope_frame *below)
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
    below->owed_ns += MAX(process->overhead_around_ns - process->overhead_inside_ns, 0);
    below->removed_ns = add_durations(below->removed_ns, removed_ns);
}

void walk_scopes_end(struct walker *walker, uint32_t thread_id, uint32_t position, int64_t time_ns, uint16_t flags)
{
    struct walked_thread *thread = &walker->threads[thread_id];
    walk_scopes_reach(walker, thread, time_ns, true);
    struct scope_frame *frame = frames_at(thread, position);
    LAPSE_ASSERT(frame != thread->frames);
    struct instance *instance = &frame->instance;
    struct tracked_span *span = frame->flags & FRAME_HAS_REFERENCES ? frame->span : NULL;
    instance->end_ns = MAX(thread->cursor_ns, instance->start_ns);
    /* It was shown for an event at the window's very start, but ends there too. So it belongs in no row. */
    if (G_UNLIKELY(time_ns == walker->from_ns) && instance->flags & INSTANCE_CLIPPED)
        flags = INSTANCE_LOST;
    instance->flags |= window_ending(walker, time_ns, flags);
    if (walker->selection->subtracts_overhead && thread->has_reached_window && instance->start_ns < walker->to_ns) {
        instance->start_ns = MAX(instance->start_ns, walker->from_ns);
        subtract_overhead(walker, thread, frame, thread->holes ? frames_at(thread, position + 1) : frame - 1);
    }
    struct usage charged[USAGE_EXTENTS];
    if (frame->flags & FRAME_HAS_ACCOUNT)
        walk_usage_close(thread, frame, time_ns, charged);
    if (frame->flags & FRAME_SHOWN) {
        if (span) {
            attributes_release(instance->attributes);
            instance->attributes = attributes_share(walk_spans_attributes(span));
        }
        walker->selection->matched += !(flags & (INSTANCE_OPEN | INSTANCE_LOST));
        count_if_open(walker, instance);
        conclude(&walker->visitor, thread, frame, instance_has_ended(instance));
    }
    if (span)
        walk_spans_exit(walker, span, frame->entered_ns, time_ns);
    attributes_release(instance->attributes);
    thread->inside_count -= (frame->flags & FRAME_INSIDE) != 0;
    frames_remove(thread, frame);
}

void walk_scopes_amend(struct walker *walker, const struct event *event)
{
    struct scope_frame *frame = frames_at(&walker->threads[event->thread], event->position);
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
    walk_usage_stall(walker, thread, start_ns, event->time_ns);
    start_ns = window_clamp(walker, start_ns);
    int64_t end_ns = window_clamp(walker, event->time_ns);
    if (walker->selection->subtracts_overhead && thread->frames)
        thread->top->owed_ns += (double)(end_ns - start_ns);
    bool passes = thread->passes && (!walker->selection->filter.inside || thread->inside_count);
    if (!passes && !walker->visitor.shows_hidden)
        return;
    distribution_add(&walker->selection->stalls, end_ns - start_ns);
    if (walker->visitor.stall)
        walker->visitor.stall(walker->visitor.context, event->thread, start_ns, end_ns);
}

void walk_scopes_finish(struct walker *walker, uint32_t thread_id, int64_t time_ns, uint16_t flags)
{
    struct walked_thread *thread = &walker->threads[thread_id];
    struct reading last;
    if (walk_usage_finish(walker, thread_id, time_ns, &last)) {
        walk_scopes_reach(walker, thread, time_ns, true);
        walk_usage_follow(walker, &(struct event){ time_ns, .thread = thread_id, .reading = &last });
    }
    while (thread->top != thread->frames)
        walk_scopes_end(walker, thread_id, 0, time_ns, flags);
    g_clear_pointer(&thread->frames, g_free);
    g_clear_pointer(&thread->chains, g_free);
    g_free(thread->ranks.sums);
    thread->ranks = (struct ranks){ 0 };
    thread->top = NULL;
    thread->capacity = 0;
}
