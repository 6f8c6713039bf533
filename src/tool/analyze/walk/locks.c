/* Pairs the steps of user-defined locks into waits and holds, and counts the steps that come out of order.
 *
 * Many threads may wait for a lock or hold it at once, one may hold it several times, and another may release it. */
#include "format/format.h"
#include "tool/analyze/walk/walker.h"

enum { MOST_CONTENDERS = 64 };

/* A wait or a hold. */
struct lock_step {
    struct point start;
    uint64_t serial;
    bool is_wanted;
    GList in_lock;            /* in its lock's waits or holds */
    struct lock_step *under;  /* the same thread's hold before this one */
    struct lock_party *party; /* its thread's */
};

/* One thread's part in one lock. It is in the table only while the thread waits for the lock or holds it. */
struct lock_party {
    uint64_t lock;
    uint32_t thread;
    struct lock_step *wait;
    struct lock_step *hold; /* the latest */
};

/* Likewise while any thread does. Both queues are of `struct lock_step`, latest first. */
struct tracked_lock {
    uint64_t id;
    GQueue waits;
    GQueue holds;
    struct lock_party first; /* kept out of the table, which a lock with no contention then never needs */
};

static guint hash_party(gconstpointer key)
{
    const struct lock_party *party = key;
    return (guint)(((party->lock + ((uint64_t)party->thread << 32)) * UINT64_C(0x9E3779B97F4A7C15)) >> 32);
}

static gboolean is_same_party(gconstpointer left, gconstpointer right)
{
    const struct lock_party *a = left;
    const struct lock_party *b = right;
    return a->lock == b->lock && a->thread == b->thread;
}

GHashTable *walk_locks_new_parties(void)
{
    return g_hash_table_new_full(hash_party, is_same_party, g_free, NULL);
}

/* A step may lack the one before it through no fault of the program's, if that one was not recorded or not read. */
static bool is_excused(const struct walker *walker, const struct event *event)
{
    const struct process *process = walker_process(walker, event->thread);
    return event->flags & EVENT_EXCUSED || process->began_late ||
           process_next_gap_ns(process, INT64_MIN) <= event->time_ns || walker_has_lost_events(walker) ||
           (walker->from_ns > 0 && !walker->visitor.reads_from_start);
}

static struct lock_step *begin(struct walker *walker, GQueue *queue, struct lock_party *party,
                               const struct event *event)
{
    struct lock_step *step = g_new(struct lock_step, 1);
    *step = (struct lock_step){ .start = walker_point(walker, event),
                                .serial = walker->selection->serial,
                                .is_wanted = walker_wants(walker, event, event->attributes),
                                .in_lock.data = step,
                                .party = party };
    step->start.scope = NULL;
    step->start.attributes = NULL;
    g_queue_push_head_link(queue, &step->in_lock);
    return step;
}

/* Where the step's thread may first have lost its end, or INT64_MAX. A loss of no length counts too. */
static int64_t first_loss_ns(const struct walker *walker, const struct lock_step *step)
{
    const struct gap_list *losses = walker->threads[step->start.thread].losses;
    int64_t start_ns = step->start.time_ns;
    struct gap loss = gaps_after(losses, start_ns - 1);
    return loss.start_ns == start_ns ? start_ns : gaps_next_ns(losses, start_ns);
}

/* `ender` is the thread whose step seems to end it, or NO_ID. A thread's own end is recorded even in a pause, so only
 * a loss of its own can hide that. Another thread's release may really belong to a hold that began unseen. */
static void allow_for_gaps(const struct walker *walker, const struct lock_step *step, uint32_t ender,
                           struct lock_time *time)
{
    const struct process *process = walker_process(walker, step->start.thread);
    int64_t gap_ns = process_next_gap_ns(process, step->start.time_ns);
    int64_t doubt_ns = first_loss_ns(walker, step);
    if (ender == step->start.thread) {
        gap_ns = thread_next_gap_ns(&walker->threads[ender], step->start.time_ns);
    } else if (ender != NO_ID) {
        doubt_ns = MIN(doubt_ns, gap_ns);
        gap_ns = process->began_late ? INT64_MIN : thread_next_gap_ns(&walker->threads[ender], INT64_MIN);
    }
    time->is_clipped = MIN(gap_ns, doubt_ns) < MIN(time->end_ns, walker->to_ns);
    if (doubt_ns < time->end_ns || (doubt_ns == time->end_ns && time->is_open)) {
        time->is_clipped = true;
        time->is_open = false;
        time->end_ns = doubt_ns;
        time->phase = time->phase == LOCK_HOLD ? LOCK_HOLD : LOCK_WAIT;
    }
}

/* Visits the overlap of a wait and a hold, of which one ends at `end_ns`. A thread that holds a lock several times
 * counts once. */
static void visit_contention(const struct walker *walker, const struct lock_step *wait, const struct lock_step *hold,
                             int64_t end_ns)
{
    if (hold->under || hold->start.thread == wait->start.thread || (!wait->is_wanted && !walker->visitor.shows_hidden))
        return;
    int64_t loss_ns = MIN(first_loss_ns(walker, wait), first_loss_ns(walker, hold));
    struct contention contention = { wait->start, hold->start.thread,
                                     window_clamp(walker, MAX(wait->start.time_ns, hold->start.time_ns)),
                                     window_clamp(walker, MIN(end_ns, loss_ns)), !wait->is_wanted };
    contention.wait.time_ns = window_clamp(walker, wait->start.time_ns);
    if (contention.start_ns < contention.end_ns)
        walker->visitor.contention(walker->visitor.context, &contention);
}

/* Pairs a wait that ends with the holds that go on, or a hold with the waits. So that a crowd of threads does not cost
 * its square, only the latest MOST_CONTENDERS are paired, and earlier waits if the hold is a fair part of them. */
static void visit_contenders(const struct walker *walker, const struct tracked_lock *lock, const struct lock_step *step,
                             const struct lock_time *time)
{
    bool is_hold = time->phase == LOCK_HOLD;
    int64_t length_ns = time->end_ns - step->start.time_ns;
    unsigned paired = 0;
    for (const GList *link = is_hold ? lock->waits.head : lock->holds.head; link; link = link->next) {
        const struct lock_step *other = link->data;
        if (paired++ >= MOST_CONTENDERS &&
            (!is_hold || length_ns <= (time->end_ns - other->start.time_ns) / MOST_CONTENDERS))
            return;
        visit_contention(walker, is_hold ? other : step, is_hold ? step : other, time->end_ns);
    }
}

/* Removes a wait or a hold, and visits it. The caller sets the phase, end and `is_open` of `time`. */
static void conclude(struct walker *walker, struct tracked_lock *lock, struct lock_step *ended, uint32_t ender,
                     struct lock_time time)
{
    g_autofree struct lock_step *step = ended;
    g_queue_unlink(time.phase == LOCK_HOLD ? &lock->holds : &lock->waits, &step->in_lock);
    *(time.phase == LOCK_HOLD ? &step->party->hold : &step->party->wait) = step->under;
    allow_for_gaps(walker, step, ender, &time);
    if (walker->visitor.contention)
        visit_contenders(walker, lock, step, &time);
    time.is_hidden = !step->is_wanted;
    if ((time.is_hidden && !walker->visitor.shows_hidden) || !window_meets(walker, step->start.time_ns, time.end_ns))
        return;
    time.id = lock->id;
    time.start = step->start;
    time.serial = step->serial;
    time.is_running = time.end_ns > walker->to_ns;
    time.is_open = time.is_open && !time.is_running;
    time.is_clipped |= time.start.time_ns < walker->from_ns || time.is_running;
    time.start.time_ns = window_clamp(walker, time.start.time_ns);
    time.end_ns = MAX(window_clamp(walker, time.end_ns), time.start.time_ns);
    walker->selection->matched++;
    if (walker->visitor.lock)
        walker->visitor.lock(walker->visitor.context, &time);
    else
        walker_visit_other(walker, (struct generic_event){ lock_phase_name(time.phase), time.start, time.end_ns, false,
                                                           time.is_open, time.is_clipped });
}

static struct lock_party *party_of(struct walker *walker, struct tracked_lock *lock, uint32_t thread)
{
    bool is_first_taken = lock->first.wait || lock->first.hold;
    if (is_first_taken && lock->first.thread == thread)
        return &lock->first;
    struct lock_party key = { .lock = lock->id, .thread = thread };
    bool is_idle = !lock->waits.length && !lock->holds.length;
    struct lock_party *party = is_idle ? NULL : g_hash_table_lookup(walker->lock_parties, &key);
    if (!party && !is_first_taken)
        *(party = &lock->first) = key;
    if (!party)
        g_hash_table_add(walker->lock_parties, party = g_memdup2(&key, sizeof key));
    return party;
}

static void forget_if_idle(struct walker *walker, const struct tracked_lock *lock, struct lock_party *party)
{
    if (party != &lock->first && !party->wait && !party->hold)
        g_hash_table_remove(walker->lock_parties, party);
}

/* Concludes the latest wait or hold, whichever thread's it is. `kept` is a party that must stay in the table. */
static void conclude_latest(struct walker *walker, struct tracked_lock *lock, const struct lock_party *kept,
                            struct lock_time time)
{
    struct lock_step *step = g_queue_peek_head(time.phase == LOCK_HOLD ? &lock->holds : &lock->waits);
    struct lock_party *party = step->party;
    conclude(walker, lock, step, time.is_open ? NO_ID : kept->thread, time);
    if (party != kept)
        forget_if_idle(walker, lock, party);
}

static void abandon(struct walker *walker, struct tracked_lock *lock, const struct lock_party *kept, int64_t time_ns)
{
    while (lock->waits.length || lock->holds.length) {
        enum lock_phase phase = lock->waits.length ? LOCK_WAIT : LOCK_HOLD;
        conclude_latest(walker, lock, kept, (struct lock_time){ .end_ns = time_ns, .phase = phase, .is_open = true });
    }
}

/* Ends what the thread had begun before a loss of its own, so that no later step is paired with it. */
static void end_doubtful(struct walker *walker, struct tracked_lock *lock, struct lock_party *party, int64_t time_ns)
{
    while (party->wait || party->hold) {
        bool is_wait = party->wait && first_loss_ns(walker, party->wait) <= time_ns;
        if (!is_wait && !(party->hold && first_loss_ns(walker, party->hold) <= time_ns))
            return;
        struct lock_time time = { .end_ns = time_ns, .phase = is_wait ? LOCK_WAIT : LOCK_HOLD, .is_open = true };
        conclude(walker, lock, is_wait ? party->wait : party->hold, NO_ID, time);
    }
}

/* Returns whether the step was in order. */
static bool take_step(struct walker *walker, struct tracked_lock *lock, struct lock_party *party,
                      const struct event *event)
{
    struct lock_time time = { .end_ns = event->time_ns };
    bool is_waiting = party->wait != NULL;
    switch (event->position) {
    case LAPSE_STEP_ACQUIRE_START:
        if (is_waiting)
            return false;
        party->wait = begin(walker, &lock->waits, party, event);
        if (walker->visitor.wait_begin)
            walker->visitor.wait_begin(walker->visitor.context, &party->wait->start);
        return true;
    case LAPSE_STEP_FAILED:
    case LAPSE_STEP_SUCCESS:
        time.phase = event->position == LAPSE_STEP_SUCCESS ? LOCK_WAIT : LOCK_FAILED_WAIT;
        if (is_waiting)
            conclude(walker, lock, party->wait, event->thread, time);
        if (event->position == LAPSE_STEP_SUCCESS) {
            struct lock_step *hold = begin(walker, &lock->holds, party, event);
            hold->under = party->hold;
            party->hold = hold;
        }
        return is_waiting;
    case LAPSE_STEP_RELEASING: {
        bool is_held = lock->holds.length > 0;
        time.phase = LOCK_HOLD;
        if (party->hold)
            conclude(walker, lock, party->hold, event->thread, time);
        else if (is_held)
            conclude_latest(walker, lock, party, time);
        return is_held;
    }
    default: { /* Creating or destroying it. */
        bool is_idle = !lock->waits.length && !lock->holds.length;
        abandon(walker, lock, party, event->time_ns);
        return is_idle;
    }
    }
}

void walk_locks_step(struct walker *walker, const struct event *event)
{
    struct tracked_lock *lock = keyed_table_ensure(walker->locks, event->id, sizeof *lock);
    struct lock_party *party = party_of(walker, lock, event->thread);
    if (gaps_count(walker->threads[event->thread].losses))
        end_doubtful(walker, lock, party, event->time_ns);
    if (!take_step(walker, lock, party, event) && window_holds(walker, event->time_ns) && !is_excused(walker, event))
        walker->model->problems[PROBLEM_LOCK_ORDER]++;
    forget_if_idle(walker, lock, party);
    if (!lock->waits.length && !lock->holds.length)
        g_hash_table_remove(walker->locks, &event->id);
}

void walk_locks_finish(struct walker *walker)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, walker->locks);
    for (void *item; g_hash_table_iter_next(&iterator, &item, NULL);) {
        struct tracked_lock *lock = item;
        const struct lock_step *any = g_queue_peek_head(lock->waits.length ? &lock->waits : &lock->holds);
        abandon(walker, lock, NULL, walker_last_ns(walker, any->start.thread));
    }
    g_hash_table_unref(walker->locks);
    g_hash_table_unref(walker->lock_parties);
}
