/* Pairs the steps of user-defined locks into waits and holds, and counts the steps that come out of order.
 *
 * Many threads may wait for a lock or hold it at once, one may hold it several times, and another may release it. */
#include "format/format.h"
#include "tool/analyze/walk/walker.h"

struct lock_step {
    struct point start;
    uint64_t serial;
    bool is_wanted;
};

/* It is in the table only while it is awaited or held. Both lists are of `struct lock_step`, latest first. */
struct tracked_lock {
    uint64_t id;
    GSList *waits;
    GSList *holds;
};

/* A step may lack the one before it through no fault of the program's, when events were lost or not read. */
static void count_misorder(struct walker *walker)
{
    bool has_skipped = walker->from_ns > 0 && !walker->visitor.reads_from_start;
    walker->model->problems[PROBLEM_LOCK_ORDER] += !has_skipped && !walker_has_lost_events(walker);
}

static GSList *find_thread(GSList *list, uint32_t thread)
{
    while (list && ((const struct lock_step *)list->data)->start.thread != thread)
        list = list->next;
    return list;
}

static void begin(struct walker *walker, GSList **list, const struct event *event)
{
    struct lock_step pending = { walker_point(walker, event), walker->selection->serial,
                                 walker_wants(walker, event, event->attributes) };
    pending.start.scope = NULL;
    pending.start.attributes = NULL;
    *list = g_slist_prepend(*list, g_memdup2(&pending, sizeof pending));
}

/* Removes a wait or a hold from its list, and visits it. The caller sets the id, phase, end and `is_open` of `time`. */
static void conclude(struct walker *walker, GSList **list, GSList *link, struct lock_time time)
{
    g_autofree struct lock_step *pending = link->data;
    *list = g_slist_delete_link(*list, link);
    if (!pending->is_wanted || !window_meets(walker, pending->start.time_ns, time.end_ns))
        return;
    time.start = pending->start;
    time.serial = pending->serial;
    time.is_running = time.end_ns > walker->to_ns;
    time.is_open = time.is_open && !time.is_running;
    time.is_clipped = time.start.time_ns < walker->from_ns || time.is_running;
    time.start.time_ns = window_clamp(walker, time.start.time_ns);
    time.end_ns = MAX(window_clamp(walker, time.end_ns), time.start.time_ns);
    walker->selection->matched++;
    if (walker->visitor.lock)
        walker->visitor.lock(walker->visitor.context, &time);
    else
        walker_visit_other(walker, (struct generic_event){ lock_phase_name(time.phase), time.start, time.end_ns, false,
                                                           time.is_open, time.is_clipped });
}

static void abandon(struct walker *walker, struct tracked_lock *lock, int64_t time_ns)
{
    struct lock_time time = { .end_ns = time_ns, .id = lock->id, .phase = LOCK_WAIT, .is_open = true };
    while (lock->waits)
        conclude(walker, &lock->waits, lock->waits, time);
    time.phase = LOCK_HOLD;
    while (lock->holds)
        conclude(walker, &lock->holds, lock->holds, time);
}

/* Returns whether the step was in order. */
static bool take_step(struct walker *walker, struct tracked_lock *lock, const struct event *event)
{
    struct lock_time time = { .end_ns = event->time_ns, .id = lock->id };
    GSList *wait = find_thread(lock->waits, event->thread);
    switch (event->position) {
    case LAPSE_STEP_ACQUIRE_START:
        if (!wait)
            begin(walker, &lock->waits, event);
        return !wait;
    case LAPSE_STEP_FAILED:
    case LAPSE_STEP_SUCCESS:
        time.phase = event->position == LAPSE_STEP_SUCCESS ? LOCK_WAIT : LOCK_FAILED_WAIT;
        if (wait)
            conclude(walker, &lock->waits, wait, time);
        if (event->position == LAPSE_STEP_SUCCESS)
            begin(walker, &lock->holds, event);
        return wait != NULL;
    case LAPSE_STEP_RELEASING: {
        GSList *own = find_thread(lock->holds, event->thread);
        bool is_held = lock->holds != NULL;
        time.phase = LOCK_HOLD;
        if (is_held)
            conclude(walker, &lock->holds, own ? own : lock->holds, time);
        return is_held;
    }
    default: { /* Creating or destroying it. */
        bool is_idle = !lock->waits && !lock->holds;
        abandon(walker, lock, event->time_ns);
        return is_idle;
    }
    }
}

void walk_locks_step(struct walker *walker, const struct event *event)
{
    struct tracked_lock *lock = keyed_table_ensure(walker->locks, event->id, sizeof *lock);
    if (!take_step(walker, lock, event) && !(event->flags & EVENT_EXCUSED) && window_holds(walker, event->time_ns))
        count_misorder(walker);
    if (!lock->waits && !lock->holds)
        g_hash_table_remove(walker->locks, &event->id);
}

void walk_locks_finish(struct walker *walker)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, walker->locks);
    for (void *item; g_hash_table_iter_next(&iterator, &item, NULL);) {
        struct tracked_lock *lock = item;
        const struct lock_step *any = (lock->waits ? lock->waits : lock->holds)->data;
        abandon(walker, lock, walker_last_ns(walker, any->start.thread));
    }
    g_hash_table_unref(walker->locks);
}
