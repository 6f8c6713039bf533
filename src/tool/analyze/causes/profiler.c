/* Each thread has a stack of the scopes that are open in a wanted call, and an instance's `user[0]` is its place there,
 * from 1. For a range, which nothing nests in, `user[0]` is its state. */
#include "tool/analyze/causes/profiler.h"

#include "tool/analyze/causes/passes.h"

struct profile_place {
    struct profile *profile; /* a reference, since a scope may outlive the call that it began in; or NULL */
    uint32_t node;
    bool is_own; /* otherwise the profile was full, and the node is that of a scope further out */
};

struct profiled_scope {
    struct profile_place place;
    struct profile_place outer; /* for a wanted call: where its profile goes in that of the call around it */
    void *state;
    bool is_wanted;
    bool is_of_life; /* a turn that goes into the profile of its span's life */
    bool has_ended;  /* below the top of the stack */
    int64_t start_ns;
    double children_ns;
    double children_usage[USAGE_PARTS];
    double stalled_ns;
    double waited_ns;    /* for locks, and already counted in their leaves */
    double inherited_ns; /* in a wait that began before the scope did */
    uint32_t inherited_lock;
};

struct profiled_thread {
    struct profiled_scope *scopes;
    uint32_t depth;
    uint32_t capacity;
    bool is_waiting;
    struct point wait;
    int64_t charged_ns;  /* any wait has been charged to scopes up to here */
    GHashTable *holders; /* a tally for the wait, if that is wanted in itself */
};

struct profiled_life {
    uint64_t span;
    struct profile *profile;
};

struct profiler {
    struct profile_request *request;
    const struct selection *selection;
    const struct model *model;
    GArray *threads;
    GHashTable *lives;
};

static struct profiled_thread *thread_of(struct profiler *profiler, uint32_t id)
{
    return ARRAY_ITEM(profiler->threads, struct profiled_thread, id);
}

static struct profiled_scope *top_of(const struct profiled_thread *thread)
{
    return thread->depth ? &thread->scopes[thread->depth - 1] : NULL;
}

static bool may_want(const struct profiler *profiler, enum timing timing, uint32_t name)
{
    const GArray *names = profiler->request->names;
    return name < names->len && g_array_index(names, uint8_t, name) & 1 << timing;
}

/* It adds no reference. */
static struct profile_place place_inside(const struct profile_place *outer, uint32_t name)
{
    uint32_t node = outer->is_own ? profile_child(outer->profile, outer->node, name) : NO_ID;
    return (struct profile_place){ outer->profile, node == NO_ID ? outer->node : node, node != NO_ID };
}

static void count_wait(const struct profile_place *scope, uint32_t lock, double length_ns)
{
    struct profile_place leaf = place_inside(scope, lock | LOCK_NODE);
    struct profile_figures *figures = profile_at(leaf.profile, leaf.node);
    figures->spent_ns[CAUSE_LOCK] += length_ns;
    figures->total_ns += leaf.is_own ? length_ns : 0;
}

/* Gives the innermost scope its part of the thread's wait, up to `time_ns`. */
static void charge_wait(const struct profiler *profiler, struct profiled_thread *thread, int64_t time_ns)
{
    struct profiled_scope *top = top_of(thread);
    int64_t from_ns = MAX(thread->charged_ns, thread->wait.time_ns);
    thread->charged_ns = MAX(thread->charged_ns, time_ns);
    if (G_LIKELY(!thread->is_waiting) || !top)
        return;
    /* Its end may lie in a loss. */
    const struct gap_list *losses = &model_thread(profiler->model, thread->wait.thread)->losses;
    int64_t to_ns = MIN(time_ns, gaps_next_ns(losses, thread->wait.time_ns));
    if (to_ns <= from_ns)
        return;
    if (top->start_ns > thread->wait.time_ns) {
        top->inherited_ns += (double)(to_ns - from_ns);
        top->inherited_lock = thread->wait.name;
    } else {
        top->waited_ns += (double)(to_ns - from_ns);
        count_wait(&top->place, thread->wait.name, (double)(to_ns - from_ns));
    }
}

static struct profiled_scope *push_scope(struct profiled_thread *thread)
{
    if (thread->depth == thread->capacity) {
        thread->capacity = MAX(2 * thread->capacity, 4);
        thread->scopes = g_renew(struct profiled_scope, thread->scopes, thread->capacity);
    }
    return &thread->scopes[thread->depth++];
}

static void begin(void *context, struct instance *instance)
{
    struct profiler *profiler = context;
    const struct profile_request *request = profiler->request;
    if (request->whereabouts)
        whereabouts_begin(request->whereabouts, instance);
    bool is_offered = may_want(profiler, TIMING_CALL, instance->name) && !(instance->flags & INSTANCE_HIDDEN);
    void *state = is_offered ? request->choose(request->context, instance) : NULL;
    if (!instance_nests(instance)) {
        instance->user[0] = (uintptr_t)state;
        return;
    }
    struct profiled_thread *thread = thread_of(profiler, instance->thread);
    bool is_of_life = instance->kind == INSTANCE_TURN && may_want(profiler, TIMING_SPAN_LIFE, instance->name);
    if (!state && !is_of_life && !thread->depth)
        return;
    charge_wait(profiler, thread, instance->start_ns);
    struct profile_place place = { 0 };
    if (thread->depth) {
        place = place_inside(&top_of(thread)->place, instance->name);
        profile_ref(place.profile);
    }
    struct profiled_scope *scope = push_scope(thread);
    *scope = (struct profiled_scope){ place, .state = state, .is_wanted = state || is_of_life, .is_of_life = is_of_life,
                                      .start_ns = instance->start_ns };
    if (scope->is_wanted) {
        scope->outer = place;
        scope->place = (struct profile_place){ profile_new(instance->name), 0, true };
    }
    instance->user[0] = thread->depth;
}

static struct profile_figures figures_of_length(const struct instance *instance)
{
    int64_t length_ns = instance->end_ns - instance->start_ns;
    bool has_ended = instance_has_ended(instance);
    struct usage usage =
        instance->flags & INSTANCE_HAS_USAGE ? instance_usage(instance, USAGE_WHOLE) : (struct usage){ 0 };
    int64_t steady_ns = length_ns - usage.of[USAGE_PREEMPTED] - usage.of[USAGE_RECORDER];
    return (struct profile_figures){ 1, (double)length_ns, (double)steady_ns, .ended = has_ended,
                                     .ended_ns = has_ended ? length_ns : 0 };
}

static void spend_usage(struct profile_figures *figures, const struct instance *instance, struct usage usage)
{
    figures->spent_ns[CAUSE_ON_CPU] = (double)usage.of[USAGE_CPU];
    figures->spent_ns[instance->flags & INSTANCE_CPU_ONLY ? CAUSE_OFF_CPU : CAUSE_BLOCKED] =
        (double)usage.of[USAGE_BLOCKED];
    figures->spent_ns[CAUSE_PREEMPTED] = (double)usage.of[USAGE_PREEMPTED];
    figures->spent_ns[CAUSE_RECORDER] = (double)usage.of[USAGE_RECORDER];
    figures->page_faults = (double)usage.of[USAGE_PAGE_FAULTS];
}

/* Divides a scope's self time by its readings, and tells the scope around it, if any, what they have explained. */
static void divide_by_readings(struct profile_figures *figures, const struct instance *instance,
                               const struct profiled_scope *scope, struct profiled_scope *below)
{
    struct usage self = instance_usage(instance, USAGE_SELF), whole = instance_usage(instance, USAGE_WHOLE);
    spend_usage(figures, instance, self);
    double loose[USAGE_PARTS];
    for (int part = 0; part < USAGE_PARTS; part++) {
        loose[part] = MAX((double)whole.of[part] - (double)self.of[part] - scope->children_usage[part], 0);
        if (below)
            below->children_usage[part] += (double)whole.of[part];
    }
    if (instance->flags & (INSTANCE_CPU_ONLY | INSTANCE_CLIPPED))
        return;
    figures->loose_ns[CAUSE_BLOCKED] = loose[USAGE_BLOCKED];
    figures->loose_ns[CAUSE_PREEMPTED] = loose[USAGE_PREEMPTED];
    figures->loose_ns[CAUSE_RECORDER] = loose[USAGE_RECORDER];
    figures->loose_faults = loose[USAGE_PAGE_FAULTS];
}

/* Takes the time of lock waits out of the rest. A wait is asleep if it can be, and otherwise spins. */
static void set_waits_apart(double spent_ns[SPENT_KINDS], const struct profiled_scope *scope)
{
    double asleep_ns = MIN(scope->waited_ns, spent_ns[CAUSE_BLOCKED]);
    spent_ns[CAUSE_BLOCKED] -= asleep_ns;
    double awake_ns = spent_ns[CAUSE_ON_CPU] + spent_ns[CAUSE_PREEMPTED] + spent_ns[CAUSE_UNMEASURED];
    double kept = awake_ns > 0 ? MAX(1 - (scope->waited_ns - asleep_ns) / awake_ns, 0) : 0;
    spent_ns[CAUSE_ON_CPU] *= kept;
    spent_ns[CAUSE_PREEMPTED] *= kept;
    spent_ns[CAUSE_UNMEASURED] *= kept;
    /* A scope that runs during a wait may be other work, so only its sleep is taken for the wait. */
    double inherited_ns = MIN(scope->inherited_ns, spent_ns[CAUSE_BLOCKED]);
    spent_ns[CAUSE_BLOCKED] -= inherited_ns;
    if (inherited_ns > 0)
        count_wait(&scope->place, scope->inherited_lock, inherited_ns);
}

static void count_scope(const struct instance *instance, const struct profiled_scope *scope,
                        struct profiled_scope *below)
{
    struct profile_figures figures = figures_of_length(instance);
    double self_ns = (double)instance->self_ns;
    if (instance->flags & INSTANCE_HAS_USAGE) {
        divide_by_readings(&figures, instance, scope, below);
    } else {
        figures.spent_ns[CAUSE_RECORDER] = MIN(scope->stalled_ns, self_ns);
        figures.spent_ns[CAUSE_UNMEASURED] = self_ns - figures.spent_ns[CAUSE_RECORDER];
    }
    if (scope->waited_ns > 0 || scope->inherited_ns > 0)
        set_waits_apart(figures.spent_ns, scope);
    if (instance->flags & INSTANCE_CLIPPED)
        figures.spent_ns[CAUSE_UNSEEN] = MAX(figures.total_ns - scope->children_ns - MAX(self_ns, scope->waited_ns), 0);
    if (below)
        below->children_ns += figures.total_ns;
    profile_count(scope->place.profile, scope->place.node, &figures, scope->place.is_own);
}

static struct profile *life_of(struct profiler *profiler, uint64_t span, uint32_t name)
{
    struct profiled_life *life = keyed_table_ensure(profiler->lives, span, sizeof *life);
    if (!life->profile)
        (life->profile = profile_new(name))->timing = TIMING_SPAN_LIFE;
    return life->profile;
}

static void end_wanted(struct profiler *profiler, const struct instance *instance, const struct profiled_scope *scope)
{
    const struct profile *profile = scope->place.profile;
    if (scope->state)
        profiler->request->take(profiler->request->context, TIMING_CALL, instance, profile, scope->state);
    if (scope->outer.profile)
        g_free(profile_add(scope->outer.profile, scope->outer.node, profile, scope->outer.is_own));
    profile_unref(scope->outer.profile);
    if (scope->is_of_life) {
        struct profile *life = life_of(profiler, instance->id, instance->name);
        g_free(profile_add(life, profile_child(life, 0, instance->name), profile, true));
    }
}

static void end_range(const struct profiler *profiler, const struct instance *instance)
{
    struct profile_figures figures = figures_of_length(instance);
    if (instance->flags & INSTANCE_HAS_USAGE)
        spend_usage(&figures, instance, instance_usage(instance, USAGE_WHOLE));
    else
        figures.spent_ns[CAUSE_UNMEASURED] = figures.total_ns;
    figures.spent_ns[CAUSE_UNDIVIDED] = figures.spent_ns[CAUSE_ON_CPU];
    figures.spent_ns[CAUSE_ON_CPU] = 0;
    struct profile *profile = profile_new(instance->name);
    profile_count(profile, 0, &figures, true);
    profiler->request->take(profiler->request->context, TIMING_CALL, instance, profile,
                            (void *)(uintptr_t)instance->user[0]);
    profile_unref(profile);
}

/* A scope that outlives its parent is listed among the children of the nearest one that is still open. */
static void count_as_orphan(const struct profiled_thread *thread, const struct profiled_scope *scope,
                            const struct instance *instance)
{
    const struct profiled_scope *open = scope - 1;
    while (open > thread->scopes && open->has_ended)
        open--;
    if (open->has_ended || !instance_has_ended(instance))
        return;
    struct profile_place place = place_inside(&open->place, instance->name);
    struct profile_figures figures = { .ended = 1, .ended_ns = instance->end_ns - instance->start_ns };
    profile_count(place.profile, place.node, &figures, place.is_own);
}

static void end(void *context, struct instance *instance)
{
    struct profiler *profiler = context;
    const struct profile_request *request = profiler->request;
    if (request->whereabouts)
        whereabouts_end(request->whereabouts, instance);
    if (request->totals && instance_nests(instance)) {
        struct name_totals *totals = ARRAY_ITEM(request->totals, struct name_totals, instance->name);
        totals->calls++;
        totals->self_ns += (double)instance->self_ns;
    }
    if (!instance->user[0])
        return;
    if (!instance_nests(instance)) {
        end_range(profiler, instance);
        return;
    }
    struct profiled_thread *thread = thread_of(profiler, instance->thread);
    LAPSE_ASSERT(instance->user[0] <= thread->depth);
    charge_wait(profiler, thread, instance->end_ns);
    struct profiled_scope *scope = &thread->scopes[instance->user[0] - 1];
    count_scope(instance, scope, scope > thread->scopes ? scope - 1 : NULL);
    if (scope > thread->scopes && scope[-1].has_ended)
        count_as_orphan(thread, scope, instance);
    if (scope->is_wanted)
        end_wanted(profiler, instance, scope);
    profile_unref(scope->place.profile);
    scope->has_ended = true;
    while (thread->depth && top_of(thread)->has_ended)
        thread->depth--;
}

static void take_life(void *context, const struct span_life *span)
{
    struct profiler *profiler = context;
    if (!may_want(profiler, TIMING_SPAN_LIFE, span->created.name))
        return;
    struct instance life = instance_of_life(span);
    struct profile_figures figures = figures_of_length(&life);
    figures.spent_ns[CAUSE_IDLE] = (double)span->idle_ns;
    struct profile *profile = life_of(profiler, span->id, life.name);
    profile_count(profile, 0, &figures, true);
    if (!span->is_hidden)
        profiler->request->take(profiler->request->context, TIMING_SPAN_LIFE, &life, profile, NULL);
    g_hash_table_remove(profiler->lives, &span->id);
}

static void begin_wait(void *context, const struct point *wait)
{
    struct profiler *profiler = context;
    /* One that ends before the window does so unseen. If it reaches the window, end_wait() charges it. */
    if (wait->time_ns < profiler->request->filter.from_ns)
        return;
    struct profiled_thread *thread = thread_of(profiler, wait->thread);
    charge_wait(profiler, thread, MIN(wait->time_ns, profiler->request->filter.to_ns));
    thread->wait = *wait;
    thread->is_waiting = true;
}

static void take_wait(const struct profiler *profiler, struct profiled_thread *thread, const struct lock_time *lock)
{
    struct instance wait = instance_of_wait(lock);
    struct profile_figures figures = figures_of_length(&wait);
    struct profile *profile = profile_new(wait.name);
    profile_count(profile, 0, &figures, true);
    count_wait(&(struct profile_place){ profile, 0, true }, wait.name, figures.total_ns);
    profile->timing = TIMING_LOCK_WAIT;
    profile->holders = g_steal_pointer(&thread->holders);
    profiler->request->take(profiler->request->context, TIMING_LOCK_WAIT, &wait, profile, NULL);
    profile_unref(profile);
}

static void end_wait(void *context, const struct lock_time *lock)
{
    struct profiler *profiler = context;
    profiler->request->has_locks = true;
    if (lock->phase == LOCK_HOLD)
        return;
    struct profiled_thread *thread = thread_of(profiler, lock->start.thread);
    /* A thread may wait for several locks at once. The latest of those waits gets the time. */
    if (!thread->is_waiting || thread->wait.time_ns <= lock->start.time_ns) {
        thread->wait = lock->start;
        thread->is_waiting = true;
        charge_wait(profiler, thread, lock->end_ns);
        thread->is_waiting = false;
    }
    if (may_want(profiler, TIMING_LOCK_WAIT, lock->start.name) && !lock->is_hidden)
        take_wait(profiler, thread, lock);
}

static void count_contention(void *context, const struct contention *contention)
{
    struct profiler *profiler = context;
    struct profiled_thread *thread = thread_of(profiler, contention->wait.thread);
    bool is_wanted = may_want(profiler, TIMING_LOCK_WAIT, contention->wait.name) && !contention->is_hidden;
    if (!thread->depth && !is_wanted)
        return;
    struct holder holder = whereabouts_blame(profiler->request->whereabouts, contention);
    if (thread->depth)
        tally_add(&top_of(thread)->place.profile->holders, &holder);
    if (is_wanted)
        tally_add(&thread->holders, &holder);
}

static void count_stall(void *context, uint32_t id, int64_t start_ns, int64_t end_ns)
{
    struct profiler *profiler = context;
    struct profiled_thread *thread = thread_of(profiler, id);
    if (!thread->depth)
        return;
    charge_wait(profiler, thread, start_ns);
    thread->charged_ns = MAX(thread->charged_ns, end_ns); /* a stall in a wait is not the lock's */
    if (!profiler->selection->subtracts_overhead)
        top_of(thread)->stalled_ns += (double)(end_ns - start_ns);
}

static void clear_thread(void *item)
{
    struct profiled_thread *thread = item;
    LAPSE_ASSERT(!thread->depth);
    g_free(thread->scopes);
    g_clear_pointer(&thread->holders, g_hash_table_unref);
}

static void free_life(void *life)
{
    profile_unref(((struct profiled_life *)life)->profile);
    g_free(life);
}

bool profile_calls(const struct selection *selection, struct profile_request *request, GError **error)
{
    g_autoptr(GArray) threads = g_array_new(false, true, sizeof(struct profiled_thread));
    g_array_set_clear_func(threads, clear_thread);
    g_autoptr(GHashTable) lives = keyed_table_new(free_life);
    struct profiler profiler = { request, selection, trace_model(selection->trace), threads, lives };
    struct visitor visitor = { .context = &profiler,
                               .begin = begin,
                               .end = end,
                               .span = take_life,
                               .lock = end_wait,
                               .wait_begin = begin_wait,
                               .contention = request->whereabouts ? count_contention : NULL,
                               .stall = count_stall,
                               .ignores_attributes = !request->needs_attributes,
                               .reads_from_start = request->whereabouts,
                               .shows_hidden = true };
    return walk_aside(selection, &request->filter, &visitor, error);
}
