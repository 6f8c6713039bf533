/* The figures for each name, over all threads and processes. */
#ifndef LAPSE_ANALYZE_SUMMARY_H
#define LAPSE_ANALYZE_SUMMARY_H

#include "analyze/distribution.h"
#include "analyze/walk.h"

struct summary_row {
    uint64_t open;
    uint64_t clipped;
    int64_t total_ns; /* leaves out instances nested in the same name on the same thread */
    int64_t self_ns;
    struct distribution durations;
};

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
