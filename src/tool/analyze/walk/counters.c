/* The running total of each counter in each process. Every change counts toward it, whatever the filters show. */
#include "tool/analyze/walk/walker.h"

#include <math.h>

struct counter_total {
    uint64_t key; /* its process and name */
    double total;
    uint32_t label;  /* of its last change */
    uint32_t thread; /* likewise */
    bool is_pending; /* it changed before the window, and the visitor has not been told */
};

static void restate(struct walker *walker, struct counter_total *counter, int64_t time_ns)
{
    struct counter_sample sample = {
        .at = { time_ns, counter->label, walker->labels[counter->label].name, counter->thread, NULL, NULL },
        .total = counter->total,
        .is_restated = true,
    };
    counter->is_pending = false;
    walker->visitor.counter(walker->visitor.context, &sample);
}

void walk_counters_change(struct walker *walker, const struct event *event)
{
    const struct walked_thread *thread = &walker->threads[event->thread];
    const struct label_facts *label = &walker->labels[event->label];
    if (event->time_ns >= walker->to_ns || !label->passes || !thread->process_passes)
        return;
    bool is_in_window = event->time_ns >= walker->from_ns;
    bool is_restated = event->flags & EVENT_RESTATED;
    bool is_sample = is_in_window && !is_restated && walker_wants(walker, event, event->attributes);
    walker->selection->matched += is_sample;
    if (!walker->visitor.counter)
        return;

    struct counter_total *counter =
        keyed_table_ensure(walker->counters, key_of_pair(thread->process, label->name), sizeof *counter);
    if (is_in_window && counter->is_pending) {
        /* The thread of its last change may have been read far beyond this moment, and an export can't go back. */
        counter->thread = is_sample || is_restated ? event->thread : counter->thread;
        restate(walker, counter, walker->from_ns);
    }
    bool is_delta = event->kind == EVENT_COUNTER_ADD;
    /* A delta that is not finite would spoil the total for good. */
    double amount = is_delta && !isfinite(event->value) ? 0 : event->value;
    counter->total = is_delta ? counter->total + amount : amount;
    counter->label = event->label;
    counter->thread = event->thread;
    if (is_sample) {
        struct counter_sample sample = { walker_point(walker, event), amount, counter->total, is_delta, false };
        walker->visitor.counter(walker->visitor.context, &sample);
    } else if (!is_in_window) {
        counter->is_pending = true;
    } else if (is_restated) {
        restate(walker, counter, event->time_ns);
    }
}

void walk_counters_finish(struct walker *walker)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, walker->counters);
    for (void *item; g_hash_table_iter_next(&iterator, &item, NULL);) {
        struct counter_total *counter = item;
        if (counter->is_pending)
            restate(walker, counter, walker->from_ns);
    }
    g_hash_table_unref(walker->counters);
}
