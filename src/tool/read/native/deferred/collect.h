/* The pass that finds a trace's deferred events, and gives each to the thread on which it is shown.
 *
 * The join yields one where it was told, with EVENT_DEFERRED and its own time, which may be negative. A whole scope is
 * an EVENT_BEGIN with `duration_ns`. A begin, end, range start or range end with EVENT_HALF is yet to be paired, and
 * has its range's id in `parent`. `id` is the label of a track, or NO_ID, and `position` the kernel id of another
 * thread, or 0.
 *
 * Each track becomes a thread of the model. So do a process's deferred counter samples, which belong to no scope. */
#ifndef LAPSE_READ_NATIVE_DEFERRED_COLLECT_H
#define LAPSE_READ_NATIVE_DEFERRED_COLLECT_H

#include "tool/read/native/deferred/sorter.h"
#include "tool/read/source.h"

struct deferred_events {
    struct sorter sorter;
    int64_t earliest_ns;              /* or 0, if none is earlier */
    uint32_t *sample_threads;         /* for each process, the thread of its samples, or NO_ID */
    uint64_t problems[PROBLEM_KINDS]; /* the halves that found no other */
};

/* Reads the whole of `join`, and leaves the model's problems as they were. An error is left in the sorter. */
void deferred_collect(struct deferred_events *deferred, struct source *join, struct model *model);
void deferred_clear(struct deferred_events *deferred);

#endif
