/* Live spans: their fields, their turns, and the time for which any thread was in them. */
#include "tool/analyze/walk/walker.h"

/* It leaves the table when it closes, and is freed once no turn is open either. */
struct tracked_span {
    uint64_t id;
    struct span_life life;
    int64_t busy_since_ns;
    const struct process *process;
    uint32_t open_turns;
    bool is_wanted;
    bool is_closed;
};

static void charge_busy_time(struct walker *walker, struct tracked_span *span, int64_t time_ns)
{
    time_ns = MAX(window_clamp(walker, time_ns), span->busy_since_ns);
    int64_t length_ns = time_ns - span->busy_since_ns;
    /* Any thread may have taken a turn in a gap. */
    if (G_UNLIKELY(process_next_gap_ns(span->process, span->busy_since_ns) < time_ns)) {
        span->life.is_clipped = true;
        if (!span->open_turns) {
            length_ns -= gaps_length_ns(&span->process->pauses, span->busy_since_ns, time_ns);
            length_ns -= gaps_length_ns(&span->process->losses, span->busy_since_ns, time_ns);
        }
    }
    *(span->open_turns ? &span->life.busy_ns : &span->life.idle_ns) += MAX(length_ns, 0);
    span->busy_since_ns = time_ns;
}

static void free_if_unused(struct tracked_span *span)
{
    if (!span->is_closed || span->open_turns)
        return;
    attributes_release(span->life.created.attributes);
    g_free(span);
}

static void conclude(struct walker *walker, struct tracked_span *span, int64_t time_ns, bool is_open)
{
    charge_busy_time(walker, span, time_ns);
    struct span_life life = span->life;
    life.is_hidden = !span->is_wanted;
    if ((span->is_wanted || walker->visitor.shows_hidden) && window_meets(walker, life.created.time_ns, time_ns)) {
        life.is_open = is_open && time_ns <= walker->to_ns;
        life.is_clipped |= life.created.time_ns < walker->from_ns || time_ns > walker->to_ns;
        life.created.time_ns = window_clamp(walker, life.created.time_ns);
        life.closed_ns = span->busy_since_ns;
        walker->selection->matched++;
        if (walker->visitor.span)
            walker->visitor.span(walker->visitor.context, &life);
        else
            walker_visit_other(walker, (struct generic_event){ "span", life.created, life.closed_ns, false,
                                                               life.is_open, life.is_clipped });
    }
    span->is_closed = true;
    free_if_unused(span);
}

void walk_spans_create(struct walker *walker, const struct event *event)
{
    struct tracked_span *span = g_hash_table_lookup(walker->spans, &event->id);
    if (span && event->flags & EVENT_RESTATED && span->life.created.time_ns == event->time_ns)
        return;
    if (span) { /* Its close was lost, and its id has been used again. */
        g_hash_table_remove(walker->spans, span);
        conclude(walker, span, event->time_ns, true);
    }
    span = g_new(struct tracked_span, 1);
    *span = (struct tracked_span){
        .id = event->id,
        .life = { .created = walker_point(walker, event),
                  .id = event->id,
                  .parent = event->parent,
                  .serial = walker->selection->serial },
        .busy_since_ns = window_clamp(walker, event->time_ns),
        .process = walker_process(walker, event->thread),
        .is_wanted = walker_wants(walker, event, event->attributes),
    };
    span->life.created.scope = NULL;
    span->life.created.attributes = NULL;
    walk_spans_amend(walker, span, event->attributes);
    g_hash_table_add(walker->spans, span);
}

void walk_spans_amend(struct walker *walker, struct tracked_span *span, const struct attributes *more)
{
    if (span && walker->keeps_attributes && !attributes_amend(&span->life.created.attributes, more, true))
        walker->model->problems[PROBLEM_CUT_TEXTS]++;
}

struct tracked_span *walk_spans_enter(struct walker *walker, const struct event *event)
{
    struct tracked_span *span = g_hash_table_lookup(walker->spans, &event->id);
    if (!span)
        return NULL;
    walk_spans_amend(walker, span, event->attributes);
    charge_busy_time(walker, span, event->time_ns);
    span->open_turns++;
    span->life.turns += window_holds(walker, event->time_ns);
    return span;
}

const struct attributes *walk_spans_attributes(const struct tracked_span *span)
{
    return span->life.created.attributes;
}

void walk_spans_exit(struct walker *walker, struct tracked_span *span, int64_t entered_ns, int64_t time_ns)
{
    charge_busy_time(walker, span, time_ns);
    LAPSE_ASSERT(span->open_turns > 0);
    span->open_turns--;
    span->life.turns += entered_ns < walker->from_ns && time_ns > walker->from_ns;
    free_if_unused(span);
}

void walk_spans_close(struct walker *walker, const struct event *event)
{
    struct tracked_span *span = g_hash_table_lookup(walker->spans, &event->id);
    if (span) {
        g_hash_table_remove(walker->spans, span);
        span->is_wanted &= !(event->flags & EVENT_RESTATED);
        conclude(walker, span, event->time_ns, false);
    }
}

void walk_spans_finish(struct walker *walker)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, walker->spans);
    for (void *item; g_hash_table_iter_next(&iterator, &item, NULL);) {
        struct tracked_span *span = item;
        const struct point *created = &span->life.created;
        int64_t last_ns = walker_last_ns(walker, created->thread);
        bool is_doubtful = may_have_lost_end(walker, created->thread, created->time_ns);
        span->life.is_clipped |= is_doubtful;
        conclude(walker, span, is_doubtful ? MIN(last_ns, walker->to_ns) : last_ns, true);
    }
    g_hash_table_unref(walker->spans);
}
