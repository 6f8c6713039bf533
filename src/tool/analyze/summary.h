/* The figures for each name, over all threads and processes. */
#ifndef LAPSE_ANALYZE_SUMMARY_H
#define LAPSE_ANALYZE_SUMMARY_H

#include "tool/analyze/distribution.h"
#include "tool/analyze/timing.h"
#include "tool/analyze/usage_sum.h"

#include <stdlib.h>

struct summary_row {
    uint64_t open;
    uint64_t clipped;
    uint64_t turns;   /* how many of its instances are turns of spans */
    int64_t total_ns; /* leaves out instances nested in the same name on the same thread */
    int64_t self_ns;
    bool has_ranges;  /* some that ended are ranges or intervals, whose self time is their whole length */
    bool holds_pause; /* one of those lies across a pause */
    struct distribution durations;
    struct usage_sum usage;
};

/* Counts an instance at its end. */
static inline void summary_row_add(struct summary_row *row, const struct instance *instance)
{
    row->total_ns = add_durations(row->total_ns, instance->total_ns);
    usage_sum_add(&row->usage, instance, USAGE_TOTAL, instance->total_ns);
    row->turns += instance->kind == INSTANCE_TURN && !(instance->flags & INSTANCE_LOST);
    if (G_UNLIKELY(instance->flags & (INSTANCE_OPEN | INSTANCE_LOST | INSTANCE_CLIPPED))) {
        row->open += (instance->flags & INSTANCE_OPEN) != 0;
        if (instance->flags & (INSTANCE_OPEN | INSTANCE_LOST))
            return;
        row->clipped++;
    }
    if (G_UNLIKELY(!instance_nests(instance))) {
        row->has_ranges = true;
        row->holds_pause |= (instance->flags & INSTANCE_HOLDS_PAUSE) != 0;
    }
    row->self_ns = add_durations(row->self_ns, instance->self_ns);
    distribution_add(&row->durations, instance->end_ns - instance->start_ns);
}

/* Whether a life is all but the same as the work in it: within 1%. */
static inline bool life_is_all_work(int64_t life_ns, int64_t work_ns)
{
    return llabs(life_ns - work_ns) <= life_ns / 100;
}

/* Whether a name's span lives add nothing to its row of calls, as when each span is entered once, for all its life.
 * `calls` may be NULL. */
static inline bool lives_repeat_turns(const struct summary_row *lives, const struct summary_row *calls)
{
    return calls && lives->durations.count == calls->durations.count && lives->open == calls->open &&
           life_is_all_work(lives->durations.sum_ns, calls->durations.sum_ns);
}

struct summary;

struct summary *summary_new(void);
void summary_free(struct summary *summary);

/* Counts an instance that has ended. For a visitor that wants a summary among other things; it leaves `user` alone. */
void summary_add_timing(struct summary *summary, enum timing timing, const struct instance *instance);

static inline void summary_add(struct summary *summary, const struct instance *call)
{
    summary_add_timing(summary, TIMING_CALL, call);
}

/* A whole pass. Returns NULL with `error` set. */
struct summary *summary_of(struct selection *selection, GError **error);

/* The row of a name's id, or NULL if it has no instance. */
const struct summary_row *summary_timing_row(const struct summary *summary, enum timing timing, uint32_t name);

static inline const struct summary_row *summary_row(const struct summary *summary, uint32_t name)
{
    return summary_timing_row(summary, TIMING_CALL, name);
}

#endif
