/* The figures for each name, over all threads and processes. */
#ifndef LAPSE_ANALYZE_SUMMARY_H
#define LAPSE_ANALYZE_SUMMARY_H

#include "tool/analyze/distribution.h"
#include "tool/analyze/walk.h"

struct summary_row {
    uint64_t open;
    uint64_t clipped;
    int64_t total_ns; /* leaves out instances nested in the same name on the same thread */
    int64_t self_ns;
    struct distribution durations;
};

/* Counts an instance at its end. */
static inline void summary_row_add(struct summary_row *row, const struct instance *instance)
{
    row->total_ns = add_durations(row->total_ns, instance->total_ns);
    if (G_UNLIKELY(instance->flags & (INSTANCE_OPEN | INSTANCE_LOST | INSTANCE_CLIPPED))) {
        row->open += (instance->flags & INSTANCE_OPEN) != 0;
        if (instance->flags & (INSTANCE_OPEN | INSTANCE_LOST))
            return;
        row->clipped++;
    }
    row->self_ns = add_durations(row->self_ns, instance->self_ns);
    distribution_add(&row->durations, instance->end_ns - instance->start_ns);
}

struct summary;

struct summary *summary_new(void);
void summary_free(struct summary *summary);

/* Counts an instance that has ended. For a visitor that wants a summary among other things; it leaves `user` alone. */
void summary_add(struct summary *summary, const struct instance *instance);

/* A whole pass. Returns NULL with `error` set. */
struct summary *summary_of(struct selection *selection, GError **error);

/* The row of a name's id, or NULL if it has no instance. */
const struct summary_row *summary_row(const struct summary *summary, uint32_t name);

#endif
