/* The comparison has four steps, each a loop over the slow call's scopes.
 *
 * 1. Match each scope with the typical one of its path. Calls beyond the typical number are expected to take what the
 *    typical ones take, whatever they spend it on, and that is the excess of "more calls".
 * 2. What is left in each scope is its excess of each kind of time. Scopes that only the slow call has are first set
 *    against those that only the typical call has, in whose place they may stand.
 * 3. Excess CPU time is told apart: page faults, calls that a typical call doesn't make, or slower calls.
 * 4. Each kind is summed up the tree. The largest is followed down while one child has most of it, and taken out. */
#include "tool/analyze/causes/compare.h"

/* The time between two readings of a thread. Less than this may lie in another scope than it seems to. */
#define RESOLUTION_NS 250e3
/* A fault that needs no disk costs up to 8 µs in a busy virtual machine. Faults are blamed for extra CPU time if
 * there is one in each BLAMED_FAULT_NS of it, and cleared if there is less than one in each CLEARED_FAULT_NS. */
#define BLAMED_FAULT_NS 9e3
#define CLEARED_FAULT_NS 18e3
#define LEAST_SHARE 0.1 /* of the largest cause, for another to be named */

enum { MOST_CAUSES = 4, FAULTS = SPENT_KINDS };

/* Time of each kind, and then page faults. */
typedef double amounts[SPENT_KINDS + 1];

struct yardstick {
    const struct profile *typical;
    const GArray *totals;
    amounts *inside; /* for each node, the sum of all those under it */
};

struct compared_scope {
    uint32_t twin;            /* the typical node of the same path, or NO_ID if the scope is new */
    uint32_t host;            /* of a new scope: the nearest one around it that has a twin */
    uint32_t loop;            /* of a new scope: the outermost new one on its path with several calls, or else itself */
    double scale;             /* from the twin's figures to what is expected here */
    amounts added;            /* in its new children and all under them */
    amounts gone;             /* likewise in the twin's children that have no match here */
    double cpu_inside_ns;     /* the excess CPU time of it and all under it, without any shortfall */
    double loose[CAUSE_LOCK]; /* the share of that which was really of each other kind */
    double loose_faults;      /* and the faults for each nanosecond of it */
    double faults;            /* these two are its own excess, until step 4 adds that of all under it */
    double excess_ns[EXCESS_KINDS];
};

struct call_comparison {
    const struct yardstick *yardstick;
    const struct profile *call;
    struct compared_scope *scopes;
    uint32_t count;
    double crowding; /* the waiting for a core that was added to each nanosecond of extra work */
};

/* Whether the kind strikes wherever the thread happens to be, so that only its total says anything. */
static bool is_incidental(int kind)
{
    return kind == CAUSE_PREEMPTED || kind == CAUSE_RECORDER;
}

static double amount_of(const struct profile_figures *figures, int kind)
{
    return kind == FAULTS ? figures->page_faults : figures->spent_ns[kind];
}

static double *excess_of(struct compared_scope *scope, int kind)
{
    return kind == FAULTS ? &scope->faults : &scope->excess_ns[kind];
}

struct yardstick *yardstick_new(const struct profile *typical, const GArray *totals)
{
    struct yardstick *yardstick = g_new(struct yardstick, 1);
    *yardstick = (struct yardstick){ typical, totals, g_new0(amounts, typical->paths.count) };
    for (uint32_t node = typical->paths.count; --node > 0;)
        for (int kind = 0; kind <= FAULTS; kind++)
            yardstick->inside[typical->paths.nodes[node].parent][kind] +=
                yardstick->inside[node][kind] + amount_of(profile_at(typical, node), kind);
    return yardstick;
}

void yardstick_free(struct yardstick *yardstick)
{
    g_free(yardstick->inside);
    g_free(yardstick);
}

static uint32_t parent_of(const struct call_comparison *comparison, uint32_t node)
{
    return comparison->call->paths.nodes[node].parent;
}

static const struct profile_figures *twin_of(const struct call_comparison *comparison, uint32_t node)
{
    static const struct profile_figures none;
    uint32_t twin = comparison->scopes[node].twin;
    return twin == NO_ID ? &none : profile_at(comparison->yardstick->typical, twin);
}

/* The number of calls counts only as far as the time went with it: the same work may be cut into more pieces. */
static double scale_between(const struct profile_figures *own, const struct profile_figures *twin, double outer_scale)
{
    if (!twin->calls || twin->steady_ns <= 0)
        return outer_scale;
    double by_calls = own->calls / twin->calls;
    return CLAMP(own->steady_ns / twin->steady_ns, MIN(by_calls, outer_scale), MAX(by_calls, outer_scale));
}

static void match_scope(struct call_comparison *comparison, uint32_t node)
{
    uint32_t parent = parent_of(comparison, node);
    struct compared_scope *scope = &comparison->scopes[node];
    const struct compared_scope *outer = &comparison->scopes[parent];
    bool is_in_new = outer->twin == NO_ID;
    scope->twin = is_in_new ? NO_ID
                            : path_tree_find(&comparison->yardstick->typical->paths, outer->twin,
                                             comparison->call->paths.nodes[node].name);
    scope->host = is_in_new ? outer->host : parent;
    scope->loop = is_in_new && profile_at(comparison->call, outer->loop)->calls > 1 ? outer->loop : node;
    const struct profile_figures *twin = twin_of(comparison, node);
    scope->scale = scale_between(profile_at(comparison->call, node), twin, outer->scale);
    scope->excess_ns[CAUSE_MORE_CALLS] = (scope->scale - outer->scale) * twin->steady_ns;
}

/* Where a typical call happened to lose its core says nothing of what more calls there would cost. */
static double scale_of(const struct call_comparison *comparison, const struct compared_scope *scope, int kind)
{
    return is_incidental(kind) ? comparison->scopes[0].scale : scope->scale;
}

static void subtract_typical(struct call_comparison *comparison, uint32_t node)
{
    struct compared_scope *scope = &comparison->scopes[node];
    const struct profile_figures *own = profile_at(comparison->call, node), *twin = twin_of(comparison, node);
    for (int kind = 0; kind <= FAULTS; kind++) {
        *excess_of(scope, kind) = amount_of(own, kind) - scale_of(comparison, scope, kind) * amount_of(twin, kind);
        if (scope->twin == NO_ID) {
            comparison->scopes[scope->host].added[kind] += amount_of(own, kind);
            continue;
        }
        double inside = comparison->yardstick->inside[scope->twin][kind];
        scope->gone[kind] = scale_of(comparison, scope, kind) * inside;
        if (node) {
            struct compared_scope *outer = &comparison->scopes[parent_of(comparison, node)];
            outer->gone[kind] -= scale_of(comparison, outer, kind) * (inside + amount_of(twin, kind));
        }
    }
    /* In a merged trace only one side may have readings, and then they say nothing of the difference. */
    if (!own->spent_ns[CAUSE_UNMEASURED] == !twin->spent_ns[CAUSE_UNMEASURED] || !twin->calls ||
        !(own->spent_ns[CAUSE_ON_CPU] + twin->spent_ns[CAUSE_ON_CPU]))
        return;
    static const enum cause_kind measured[] = { CAUSE_ON_CPU, CAUSE_BLOCKED, CAUSE_PREEMPTED, CAUSE_OFF_CPU };
    for (size_t i = 0; i < G_N_ELEMENTS(measured); i++) {
        scope->excess_ns[CAUSE_UNMEASURED] += scope->excess_ns[measured[i]];
        scope->excess_ns[measured[i]] = 0;
    }
}

static void offset_replaced(struct call_comparison *comparison, uint32_t node)
{
    struct compared_scope *scope = &comparison->scopes[node];
    const struct compared_scope *host = scope->twin == NO_ID ? &comparison->scopes[scope->host] : scope;
    for (int kind = 0; kind <= FAULTS; kind++) {
        double gone = MAX(host->gone[kind], 0), added = host->added[kind];
        if (host == scope)
            *excess_of(scope, kind) -= MAX(gone - added, 0);
        else if (added > 0)
            *excess_of(scope, kind) *= MAX(1 - gone / added, 0);
    }
}

static void relabel(struct compared_scope *scope, enum cause_kind from, enum cause_kind to, double length_ns)
{
    scope->excess_ns[from] -= length_ns;
    scope->excess_ns[to] += length_ns;
}

/* What readings could not place is shared among the scopes under them that seem to have taken more CPU time. */
static void place_loose(struct call_comparison *comparison, uint32_t node)
{
    struct compared_scope *scope = &comparison->scopes[node];
    const struct compared_scope *outer = node ? &comparison->scopes[parent_of(comparison, node)] : NULL;
    const struct profile_figures *own = profile_at(comparison->call, node), *twin = twin_of(comparison, node);
    double cpu_ns = scope->excess_ns[CAUSE_ON_CPU], pool_ns = MAX(scope->cpu_inside_ns, 1), shares = 0;
    for (enum cause_kind kind = CAUSE_BLOCKED; kind < CAUSE_LOCK; kind++) {
        double more_ns = MAX(own->loose_ns[kind] - scale_of(comparison, scope, kind) * twin->loose_ns[kind], 0);
        shares += scope->loose[kind] = (outer ? outer->loose[kind] : 0) + more_ns / pool_ns;
    }
    scope->loose_faults =
        (outer ? outer->loose_faults : 0) + MAX(own->loose_faults - scope->scale * twin->loose_faults, 0) / pool_ns;
    if (cpu_ns <= 0)
        return;
    for (enum cause_kind kind = CAUSE_BLOCKED; kind < CAUSE_LOCK; kind++)
        relabel(scope, CAUSE_ON_CPU, kind, cpu_ns * scope->loose[kind] / MAX(shares, 1));
    scope->faults += cpu_ns * scope->loose_faults;
}

static void blame_faults(struct compared_scope *scope, enum cause_kind on_cpu)
{
    double cpu_ns = scope->excess_ns[on_cpu];
    if (cpu_ns > 0 && scope->faults * CLEARED_FAULT_NS >= cpu_ns)
        relabel(scope, on_cpu, scope->faults * BLAMED_FAULT_NS >= cpu_ns ? CAUSE_PAGE_FAULTS : CAUSE_SOME_FAULTS,
                cpu_ns);
}

/* The share of a new scope's self time that its calls would take anyway, to judge by all the others of its name. */
static double usual_share(const struct call_comparison *comparison, uint32_t node)
{
    const struct profile_figures *own = profile_at(comparison->call, node);
    const GArray *totals = comparison->yardstick->totals;
    uint32_t name = comparison->call->paths.nodes[node].name;
    if (name >= totals->len)
        return 1;
    const struct name_totals *all = &g_array_index(totals, struct name_totals, name);
    double self_ns = 0;
    for (enum cause_kind kind = 0; kind < SPENT_KINDS; kind++)
        self_ns += own->spent_ns[kind];
    double others = all->calls - own->calls;
    double usual_ns = others >= own->calls ? own->calls * MAX(all->self_ns - self_ns, 0) / others : self_ns;
    return usual_ns < self_ns / 2 ? usual_ns / self_ns : 1;
}

/* With no readings, a single new call may as well have slept, and its cause stays unknown. */
static void blame_new_calls(struct call_comparison *comparison, uint32_t node)
{
    struct compared_scope *scope = &comparison->scopes[node];
    double share = usual_share(comparison, node);
    static const enum cause_kind kinds[] = { CAUSE_ON_CPU, CAUSE_UNMEASURED };
    for (size_t i = 0; i < (profile_at(comparison->call, scope->loop)->calls > 1 ? 2 : 1); i++) {
        double more_ns = share * scope->excess_ns[kinds[i]];
        scope->excess_ns[kinds[i]] -= more_ns;
        comparison->scopes[scope->loop].excess_ns[CAUSE_MORE_CALLS] += more_ns;
    }
}

static void divide_cpu_time(struct call_comparison *comparison)
{
    for (uint32_t node = comparison->count; node-- > 0;) {
        struct compared_scope *scope = &comparison->scopes[node];
        scope->cpu_inside_ns += MAX(scope->excess_ns[CAUSE_ON_CPU], 0);
        if (node)
            comparison->scopes[parent_of(comparison, node)].cpu_inside_ns += scope->cpu_inside_ns;
    }
    for (uint32_t node = 0; node < comparison->count; node++) {
        place_loose(comparison, node);
        blame_faults(&comparison->scopes[node], CAUSE_ON_CPU);
        blame_faults(&comparison->scopes[node], CAUSE_UNDIVIDED);
        if (comparison->scopes[node].twin == NO_ID)
            blame_new_calls(comparison, node);
    }
}

/* The time of the call that is in none of its scopes, as when one of them outlives it. */
static double missing_ns(const struct profile *call)
{
    double rest_ns = profile_at(call, 0)->total_ns;
    for (uint32_t node = 0; node < call->paths.count; node++)
        for (enum cause_kind kind = 0; kind < SPENT_KINDS; kind++)
            rest_ns -= profile_at(call, node)->spent_ns[kind];
    return MAX(rest_ns, 0);
}

static void sum_upwards(struct call_comparison *comparison)
{
    for (uint32_t node = comparison->count; --node > 0;) {
        struct compared_scope *outer = &comparison->scopes[parent_of(comparison, node)];
        outer->faults += comparison->scopes[node].faults;
        for (enum cause_kind kind = 0; kind < EXCESS_KINDS; kind++)
            outer->excess_ns[kind] += comparison->scopes[node].excess_ns[kind];
    }
}

static bool is_work(enum cause_kind kind)
{
    return kind == CAUSE_ON_CPU || kind == CAUSE_UNDIVIDED || kind >= CAUSE_MORE_CALLS;
}

/* On a crowded machine all work waits for a core. As much of that as is typical for the extra work belongs to the work,
 * and would not have been without it. */
static void charge_crowding(struct call_comparison *comparison)
{
    const struct profile_figures *typical = twin_of(comparison, 0);
    const double *inside = comparison->yardstick->inside[0];
    double *excess_ns = comparison->scopes[0].excess_ns, work_ns = 0;
    for (enum cause_kind kind = 0; kind < EXCESS_KINDS; kind++)
        work_ns += is_work(kind) ? excess_ns[kind] : 0;
    double preempted_ns = typical->spent_ns[CAUSE_PREEMPTED] + inside[CAUSE_PREEMPTED];
    if (work_ns <= 0 || typical->steady_ns <= 0 || excess_ns[CAUSE_PREEMPTED] <= 0)
        return;
    comparison->crowding = MIN(preempted_ns / typical->steady_ns, excess_ns[CAUSE_PREEMPTED] / work_ns);
    excess_ns[CAUSE_PREEMPTED] -= comparison->crowding * work_ns;
    for (uint32_t node = 0; node < comparison->count; node++)
        for (enum cause_kind kind = 0; kind < EXCESS_KINDS; kind++)
            comparison->scopes[node].excess_ns[kind] *= is_work(kind) ? 1 + comparison->crowding : 1;
}

/* The scope with the greatest excess of a kind. That is not always the root: a frame that sleeps in one scope may then
 * wait less for the display in another. */
static uint32_t peak_of(const struct call_comparison *comparison, enum cause_kind kind)
{
    uint32_t peak = 0;
    for (uint32_t node = 1; node < comparison->count && !is_incidental(kind); node++)
        if (comparison->scopes[node].excess_ns[kind] > comparison->scopes[peak].excess_ns[kind] &&
            !profile_is_lock(comparison->call, node))
            peak = node;
    return peak;
}

/* The deepest scope under `node` that has more than `least_ns` of the kind. */
static uint32_t descend(const struct call_comparison *comparison, uint32_t node, enum cause_kind kind, double least_ns)
{
    const struct path_node *nodes = comparison->call->paths.nodes;
    for (;;) {
        uint32_t best = node;
        double best_ns = least_ns;
        for (uint32_t child = nodes[node].first_child; child != NO_ID; child = nodes[child].next_sibling) {
            if (comparison->scopes[child].excess_ns[kind] > best_ns && !profile_is_lock(comparison->call, child)) {
                best = child;
                best_ns = comparison->scopes[child].excess_ns[kind];
            }
        }
        if (best == node)
            return node;
        node = best;
    }
}

struct lock_excess {
    uint64_t lock;
    double excess_ns;
};

/* Takes the cause out of the tree, so that the next can be found, and on the way finds its lock. */
static void take_out(struct call_comparison *comparison, struct cause *cause)
{
    g_autofree bool *is_inside = g_new0(bool, comparison->count);
    g_autoptr(GHashTable) locks = cause->kind == CAUSE_LOCK ? keyed_table_new(g_free) : NULL;
    double taken_ns = comparison->scopes[cause->node].excess_ns[cause->kind];
    for (uint32_t node = cause->node; node < comparison->count; node++) {
        if (!(is_inside[node] = node == cause->node || is_inside[parent_of(comparison, node)]))
            continue;
        if (locks && profile_is_lock(comparison->call, node)) {
            uint32_t name = comparison->call->paths.nodes[node].name & ~LOCK_NODE;
            struct lock_excess *lock = keyed_table_ensure(locks, name, sizeof *lock);
            lock->excess_ns += comparison->scopes[node].excess_ns[CAUSE_LOCK];
            if (lock->excess_ns > cause->lock_ns || name == cause->lock) {
                cause->lock = name;
                cause->lock_ns = lock->excess_ns;
            }
        }
        comparison->scopes[node].excess_ns[cause->kind] = 0;
    }
    for (uint32_t node = cause->node; node;)
        comparison->scopes[node = parent_of(comparison, node)].excess_ns[cause->kind] -= taken_ns;
}

static bool rests_on_readings(enum cause_kind kind)
{
    return kind == CAUSE_BLOCKED || kind == CAUSE_PREEMPTED || (is_work(kind) && kind != CAUSE_MORE_CALLS);
}

/* Returns false if no kind has more than `least_ns` left. */
static bool take_largest(struct call_comparison *comparison, double least_ns, struct cause *cause)
{
    *cause = (struct cause){ .slow_calls = 1, .lock = NO_ID };
    double largest_ns = 0, second_ns = 0;
    for (enum cause_kind kind = 0; kind < EXCESS_KINDS; kind++) {
        uint32_t peak = peak_of(comparison, kind);
        double excess_ns = comparison->scopes[peak].excess_ns[kind];
        second_ns = MAX(second_ns, MIN(excess_ns, largest_ns));
        if (excess_ns > largest_ns) {
            largest_ns = excess_ns;
            cause->kind = kind;
            cause->node = peak;
        }
    }
    if (largest_ns <= least_ns)
        return false;
    /* A child stands for the whole if it has most of it, and is not much less than the next kind. */
    double most_ns = largest_ns * (is_incidental(cause->kind) ? 2.0 / 3 : 0.5);
    cause->node = descend(comparison, cause->node, cause->kind, MAX(most_ns, 0.8 * second_ns));
    const struct compared_scope *scope = &comparison->scopes[cause->node];
    cause->excess_ns = MIN(scope->excess_ns[cause->kind], largest_ns);
    cause->crowded_ns = is_work(cause->kind) ? cause->excess_ns * (1 - 1 / (1 + comparison->crowding)) : 0;
    cause->calls = profile_at(comparison->call, cause->node)->calls;
    cause->typical_calls = twin_of(comparison, cause->node)->calls / twin_of(comparison, 0)->calls;
    cause->page_faults = MAX(scope->faults, 0);
    take_out(comparison, cause);
    if (largest_ns < RESOLUTION_NS && rests_on_readings(cause->kind))
        cause->kind = CAUSE_TOO_SHORT;
    return true;
}

void yardstick_compare(const struct yardstick *yardstick, const struct profile *call, GArray *causes)
{
    g_autofree struct compared_scope *scopes = g_new0(struct compared_scope, call->paths.count);
    struct call_comparison comparison = { yardstick, call, scopes, call->paths.count, 0 };
    scopes[0].scale = 1 / profile_at(yardstick->typical, 0)->calls;
    for (uint32_t node = 0; node < comparison.count; node++) {
        if (node)
            match_scope(&comparison, node);
        subtract_typical(&comparison, node);
    }
    for (uint32_t node = 0; node < comparison.count; node++)
        offset_replaced(&comparison, node);
    scopes[0].excess_ns[CAUSE_UNSEEN] += missing_ns(call);
    divide_cpu_time(&comparison);
    sum_upwards(&comparison);
    charge_crowding(&comparison);

    double least_ns = 0.5; /* more than rounding */
    struct cause cause;
    for (int taken = 0; taken < MOST_CAUSES && take_largest(&comparison, least_ns, &cause); taken++) {
        if (taken && cause.kind == CAUSE_TOO_SHORT)
            continue;
        g_array_append_val(causes, cause);
        least_ns = MAX(least_ns, LEAST_SHARE * cause.excess_ns);
    }
}
