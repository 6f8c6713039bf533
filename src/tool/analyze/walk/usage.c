/* Charges each reading's waits and page faults to the scopes that were open. What is not charged is CPU time.
 *
 * A thread has running sums, and a scope's part is their growth while it was open. The sums change only here, so a
 * frame takes its copy of them at the first charge after its begin. A scope that meets no charge costs nothing.
 * The frames that have an account are always the lowest ones. */
#include "tool/analyze/walk/frames.h"

#include <math.h>

enum {
    /* A thread is read at its first event after this long, so a shorter gap ends with a reading only by chance. */
    PERIOD_NS = 250000,
    /* A scope may stay open unread for this long, or for a twentieth of its length, and still have usage. */
    LONGEST_UNREAD_NS = 500000,
    /* How far the kernel's totals for a runnable thread may lag: its longest tick. */
    LONGEST_LAG_NS = 10000000,
};

/* What a reading or a stall found between two times, evenly spread for all that is known. */
struct charge {
    int64_t start_ns;
    int64_t end_ns;
    struct usage usage;
};

static struct usage scaled(struct usage usage, int64_t part_ns, int64_t whole_ns)
{
    for (int part = 0; part < USAGE_PARTS && part_ns < whole_ns; part++)
        usage.of[part] = part_ns > 0 ? llround((double)usage.of[part] * (double)part_ns / (double)whole_ns) : 0;
    return usage;
}

static struct usage share(const struct charge *charge, int64_t length_ns)
{
    return scaled(charge->usage, length_ns, charge->end_ns - charge->start_ns);
}

static void open_account(struct scope_frame *frame, struct usage at_begin)
{
    const struct scope_frame *outermost = frame->flags & FRAME_SHOWN ? frame->outermost : frame;
    frame->account = g_new(struct usage_account, 1);
    *frame->account = (struct usage_account){ .at_begin = at_begin };
    if (outermost->flags & FRAME_HAS_ACCOUNT)
        frame->account->nested = outermost->account->nested;
    frame->flags |= FRAME_HAS_ACCOUNT;
}

/* The innermost frame that is open, from this one down. It may be the sentinel. */
static struct scope_frame *open_from(struct scope_frame *frame)
{
    while (frame->flags & FRAME_HOLE)
        frame--;
    return frame;
}

/* Usually it all goes to the innermost scope. A scope that was recorded only at its end may have begun within the
 * charge, and then shares it with those around it. Returns the part that is in the window. */
static struct usage apply(const struct walker *walker, struct walked_thread *thread, const struct charge *charge)
{
    int64_t start_ns = window_clamp(walker, charge->start_ns), end_ns = window_clamp(walker, charge->end_ns);
    struct usage seen = share(charge, end_ns - start_ns);
    usage_add(&thread->usage.sums, &seen);
    if (!thread->frames)
        return seen;
    struct scope_frame *below = thread->top;
    while (below > thread->frames && !(below->flags & FRAME_HAS_ACCOUNT))
        below--;
    for (struct scope_frame *frame = below + 1; frame <= thread->top; frame++) {
        struct usage inside = share(charge, end_ns - MAX(frame->instance.start_ns, start_ns));
        if (!(frame->flags & FRAME_HOLE))
            open_account(frame, usage_less(thread->usage.sums, &inside));
    }
    for (struct scope_frame *frame = thread->top; frame > thread->frames; frame = open_from(frame - 1)) {
        int64_t from_ns = CLAMP(frame->instance.start_ns, start_ns, end_ns);
        struct usage own = share(charge, end_ns - from_ns - gaps_length_ns(thread->pauses, from_ns, end_ns));
        usage_add(&frame->account->self, &own);
        if ((end_ns = from_ns) == start_ns)
            break;
    }
    return seen;
}

static void visit_reading(const struct walker *walker, const struct walked_thread *thread, const struct charge *charge,
                          enum lapse_reading_form form)
{
    if (!walker->visitor.reading || !window_meets(walker, charge->start_ns, charge->end_ns))
        return;
    int64_t end_ns = window_clamp(walker, charge->end_ns);
    struct reading reading = { .gap_ns = end_ns - window_clamp(walker, charge->start_ns),
                               .blocked_ns = charge->usage.of[USAGE_BLOCKED],
                               .preempted_ns = charge->usage.of[USAGE_PREEMPTED],
                               .page_faults = charge->usage.of[USAGE_PAGE_FAULTS],
                               .held_ns = charge->usage.of[USAGE_RECORDER],
                               .form = form };
    walker->visitor.reading(walker->visitor.context, (uint32_t)(thread - walker->threads), end_ns, &reading);
}

static void start_reading(const struct walker *walker, struct walked_thread *thread, int64_t start_ns)
{
    thread->usage.flags = INSTANCE_HAS_USAGE;
    thread->usage.read_ns = start_ns;
    for (struct scope_frame *frame = thread->top;
         frame > thread->frames && MAX(frame->instance.start_ns, walker->from_ns) >= start_ns; frame--)
        frame->instance.flags |= INSTANCE_HAS_USAGE;
}

void walk_usage_forget(struct walked_thread *thread)
{
    thread->usage.breaks++;
    for (struct scope_frame *frame = thread->top;
         frame > thread->frames && (frame->flags & FRAME_HOLE || frame->instance.flags & INSTANCE_HAS_USAGE); frame--)
        frame->instance.flags &= ~INSTANCE_HAS_USAGE;
}

/* The time between the last reading and this one's gap was all short gaps. Waits that don't fit the gap were in those,
 * and so were the page faults that went on at their earlier rate until a long gap. No scope is known to have had them
 * but those that were open throughout, which are the ones that have an account already. */
static struct usage take_earlier_part(struct thread_usage *state, struct charge *charge)
{
    int64_t gap_ns = charge->end_ns - charge->start_ns, earlier_ns = MAX(charge->start_ns - state->read_ns, 0);
    struct usage all = charge->usage;
    charge->usage = usage_fitted(all, gap_ns);
    double cpu_ns = (double)earlier_ns + (double)charge->usage.of[USAGE_CPU];
    double faults = (double)all.of[USAGE_PAGE_FAULTS], expected = state->faults_per_ns * (double)earlier_ns;
    if (gap_ns >= PERIOD_NS)
        charge->usage.of[USAGE_PAGE_FAULTS] -= (int64_t)MIN(faults, expected);
    state->faults_per_ns = gap_ns < PERIOD_NS && cpu_ns > 0 ? faults / cpu_ns : 0;
    return usage_fitted(usage_less(all, &charge->usage), earlier_ns);
}

static void hold(const struct walker *walker, struct walked_thread *thread, int64_t time_ns, int64_t held_ns)
{
    struct thread_usage *state = &thread->usage;
    state->held_ns = window_holds(walker, time_ns) ? held_ns : 0;
    struct usage held = { .of[USAGE_RECORDER] = state->held_ns };
    usage_add(&state->sums, &held);
    if (thread->top != thread->frames)
        usage_add(&thread->top->account->self, &held);
}

static void cover(const struct walker *walker, struct thread_usage *state, int64_t time_ns)
{
    int64_t start_ns = window_clamp(walker, state->read_ns);
    state->first_ns = state->covered_ns ? state->first_ns : start_ns;
    state->covered_ns = add_durations(state->covered_ns, MAX(window_clamp(walker, time_ns) - start_ns, 0));
}

/* Only some readings give the kernel's totals. */
static void follow_totals(struct thread_usage *state, const struct reading *reading, int64_t time_ns)
{
    if (reading->cpu_ns) {
        state->cpu_ns = reading->cpu_ns;
        state->queued_ns = reading->queued_ns;
    } else if (state->cpu_ns) {
        int64_t cpu_ns = time_ns - state->read_ns - reading->blocked_ns - reading->preempted_ns;
        state->cpu_ns = add_durations(state->cpu_ns, MAX(cpu_ns, 0));
        state->queued_ns = add_durations(state->queued_ns, reading->preempted_ns);
    }
}

/* An imported scope says how long it was off the CPU in all. Its own part is what its children have not accounted for.
 */
static void follow_whole_scope(const struct walker *walker, struct walked_thread *thread, const struct charge *charge)
{
    if (thread->top == thread->frames)
        return;
    apply(walker, thread, &(struct charge){ .start_ns = charge->end_ns, .end_ns = charge->end_ns });
    struct usage_account *account = thread->top->account;
    struct usage whole = share(charge, window_clamp(walker, charge->end_ns) - window_clamp(walker, charge->start_ns));
    struct usage children = usage_less(thread->usage.sums, &account->at_begin);
    account->self = usage_less(whole, &children);
    thread->usage.sums = account->at_begin;
    usage_add(&thread->usage.sums, &whole);
    thread->top->instance.flags |= INSTANCE_HAS_USAGE | INSTANCE_CPU_ONLY;
}

void walk_usage_follow(struct walker *walker, const struct event *event)
{
    struct walked_thread *thread = &walker->threads[event->thread];
    struct thread_usage *state = &thread->usage;
    const struct reading *reading = event->reading;
    struct charge charge = { event->time_ns - MIN(reading->gap_ns, event->time_ns), event->time_ns,
                             .usage.of = { [USAGE_BLOCKED] = reading->blocked_ns,
                                           [USAGE_PREEMPTED] = reading->preempted_ns,
                                           [USAGE_PAGE_FAULTS] = reading->page_faults } };
    if (reading->form == LAPSE_READING_WHOLE_SCOPE) {
        follow_whole_scope(walker, thread, &charge);
        return;
    }
    if (reading->form == LAPSE_READING_REFUSED) {
        state->flags = 0;
        state->cpu_ns = 0;
        walk_usage_forget(thread);
        visit_reading(walker, thread, &charge, LAPSE_READING_REFUSED);
        return;
    }
    if (!state->flags)
        start_reading(walker, thread, charge.start_ns);
    struct usage earlier = take_earlier_part(state, &charge);
    earlier.of[USAGE_CPU] = 0;
    if (!window_holds(walker, charge.start_ns))
        earlier = (struct usage){ 0 };
    usage_add(&state->sums, &earlier);
    state->gap_preempted_ns = charge.usage.of[USAGE_PREEMPTED];
    charge.usage = apply(walker, thread, &charge);
    hold(walker, thread, event->time_ns, reading->held_ns);
    follow_totals(state, reading, event->time_ns);
    cover(walker, state, event->time_ns);
    state->read_ns = event->time_ns;
    usage_add(&charge.usage, &earlier);
    charge.usage.of[USAGE_RECORDER] = state->held_ns;
    visit_reading(walker, thread, &charge, LAPSE_READING_EXACT);
}

void walk_usage_stall(struct walker *walker, struct walked_thread *thread, int64_t start_ns, int64_t end_ns)
{
    const struct thread_usage *state = &thread->usage;
    /* The reading that ends a stall says how much of it the thread spent waiting for a core. */
    int64_t held_ns = end_ns - start_ns - (state->read_ns == end_ns ? state->gap_preempted_ns : 0);
    if (state->flags && held_ns > 0 && !walker->selection->subtracts_overhead)
        apply(walker, thread, &(struct charge){ start_ns, end_ns, .usage.of[USAGE_RECORDER] = held_ns });
}

/* Works out from a look what a reading at `end_ns` would have found. The thread is taken to have gone on from the look
 * as it then was, so the look must cover more time than it leaves out. */
static bool read_from_look(const struct thread_usage *state, const struct thread_look *look, int64_t end_ns,
                           struct reading *reading)
{
    double seen_ns = (double)look->time_ns - (double)state->read_ns, rest_ns = (double)end_ns - (double)look->time_ns;
    double cpu_ns = (double)(look->cpu_ns - state->cpu_ns), queued_ns = (double)(look->queued_ns - state->queued_ns);
    /* Less CPU time than before means another thread with the same id. */
    if (!state->cpu_ns || seen_ns <= (rest_ns < 0 ? -2 * rest_ns : rest_ns) || cpu_ns < -LONGEST_LAG_NS)
        return false;
    cpu_ns = CLAMP(cpu_ns, 0, seen_ns);
    queued_ns = CLAMP(queued_ns, 0, seen_ns - cpu_ns);
    double blocked_ns = seen_ns - cpu_ns - queued_ns, length_ns = seen_ns + rest_ns;
    blocked_ns = CLAMP(blocked_ns + (look->is_runnable ? -LONGEST_LAG_NS : rest_ns), 0, length_ns);
    reading->blocked_ns = llround(blocked_ns);
    reading->preempted_ns = queued_ns > 0 ? llround((length_ns - blocked_ns) * queued_ns / (cpu_ns + queued_ns)) : 0;
    return true;
}

bool walk_usage_finish(const struct walker *walker, uint32_t thread_id, int64_t time_ns, struct reading *last)
{
    struct walked_thread *thread = &walker->threads[thread_id];
    int64_t end_ns = MIN(time_ns, walker->to_ns);
    if (thread->top == thread->frames || end_ns - thread->cursor_ns <= LONGEST_UNREAD_NS)
        return false;
    /* Before the window, the cursor does not follow the thread's events. The last was soon after a reading. */
    int64_t unread_ns = thread->has_reached_window ? thread->cursor_ns : thread->usage.read_ns;
    GHashTable *looks = walker_process(walker, thread_id)->looks;
    const struct thread_look *look =
        looks ? g_hash_table_lookup(looks, GSIZE_TO_POINTER(model_thread(walker->model, thread_id)->tid)) : NULL;
    struct reading reading = { .gap_ns = time_ns - unread_ns };
    if (look && thread->usage.flags && reading.gap_ns > 0 && read_from_look(&thread->usage, look, time_ns, &reading)) {
        *last = reading;
        return true;
    }
    for (struct scope_frame *frame = thread->top; frame > thread->frames; frame--)
        if (end_ns - thread->cursor_ns > (end_ns - window_clamp(walker, frame->instance.start_ns)) / 20)
            frame->instance.flags &= ~INSTANCE_HAS_USAGE;
    thread->usage.breaks++;
    return false;
}

/* Recursive calls count in a total as conclude() in scopes.c counts their lengths. */
static struct usage count_in_total(const struct scope_frame *frame, const struct usage *whole)
{
    bool has_length = instance_has_ended(&frame->instance);
    if (frame->outermost == frame)
        return has_length ? *whole : frame->account->nested;
    if (has_length && frame->outermost->flags & FRAME_HAS_ACCOUNT) {
        frame->outermost->account->nested = frame->account->nested;
        usage_add(&frame->outermost->account->nested, whole);
    }
    return (struct usage){ 0 };
}

void walk_usage_close(struct walked_thread *thread, struct scope_frame *frame, int64_t time_ns,
                      struct usage charged[USAGE_EXTENTS])
{
    const struct thread_usage *state = &thread->usage;
    charged[USAGE_WHOLE] = usage_less(state->sums, &frame->account->at_begin);
    charged[USAGE_SELF] = frame->account->self;
    /* An end keeps the time from before its reading, so taking that held up the scope around it. */
    if (time_ns == state->read_ns) {
        struct usage held = { .of[USAGE_RECORDER] = state->held_ns };
        struct scope_frame *below = frame == thread->top ? open_from(frame - 1) : thread->frames;
        charged[USAGE_WHOLE] = usage_less(charged[USAGE_WHOLE], &held);
        if (frame == thread->top)
            charged[USAGE_SELF] = usage_less(charged[USAGE_SELF], &held);
        if (below != thread->frames)
            usage_add(&below->account->self, &held);
    }
    if (frame->flags & FRAME_SHOWN)
        charged[USAGE_TOTAL] = count_in_total(frame, &charged[USAGE_WHOLE]);
    frame->instance.charged = charged;
    frame->instance.flags |= INSTANCE_IS_CHARGED;
    g_free(frame->account);
}

void walk_usage_close_range(const struct walked_thread *thread, const struct thread_usage *at_start,
                            struct instance *range, struct usage charged[USAGE_EXTENTS])
{
    if (range->end_thread != range->thread || at_start->breaks != thread->usage.breaks ||
        gaps_meet(thread->losses, range->start_ns, thread->cursor_ns))
        return;
    struct usage held = { .of[USAGE_RECORDER] =
                              thread->usage.read_ns == thread->cursor_ns ? thread->usage.held_ns : 0 };
    for (int extent = 0; extent < USAGE_EXTENTS; extent++)
        charged[extent] = usage_less(usage_less(thread->usage.sums, &at_start->sums), &held);
    range->charged = charged;
    range->flags |= INSTANCE_HAS_USAGE | INSTANCE_IS_CHARGED;
}
