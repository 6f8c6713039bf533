/* How a stretch of a thread's time divides among the CPU, waits and the recorder. docs/why.md has the method. */
#ifndef LAPSE_ANALYZE_USAGE_H
#define LAPSE_ANALYZE_USAGE_H

#include "tool/analyze/distribution.h"

/* All but the last are nanoseconds, which add up to the stretch's length. */
enum usage_part { USAGE_CPU, USAGE_BLOCKED, USAGE_PREEMPTED, USAGE_RECORDER, USAGE_PAGE_FAULTS, USAGE_PARTS };

struct usage {
    int64_t of[USAGE_PARTS];
};

/* Which of an instance's times is divided: its length, its `self_ns` or its `total_ns`. */
enum usage_extent { USAGE_WHOLE, USAGE_SELF, USAGE_TOTAL, USAGE_EXTENTS };

/* How much the busy threads of a run waited for a core. */
struct crowding {
    double covered_ns; /* the sum of their times */
    double preempted_ns;
    uint32_t threads; /* the most that were alive at once */
    uint32_t cores;   /* that they shared; 0 if unknown */
};

/* What JSON, CSV and SQL call each part. */
static inline const char *usage_key(enum usage_part part)
{
    return (const char *const[]){ "cpu_ns", "blocked_ns", "preempted_ns", "recorder_ns", "page_faults" }[part];
}

static inline void usage_add(struct usage *sum, const struct usage *more)
{
    for (int part = 0; part < USAGE_PARTS; part++)
        sum->of[part] = add_durations(sum->of[part], more->of[part]);
}

/* No part falls below zero. */
static inline struct usage usage_less(struct usage usage, const struct usage *less)
{
    for (int part = 0; part < USAGE_PARTS; part++)
        usage.of[part] = MAX(usage.of[part] - less->of[part], 0);
    return usage;
}

/* Fits the other times into `length_ns`, and makes the rest of it CPU time. */
static inline struct usage usage_fitted(struct usage usage, int64_t length_ns)
{
    for (int part = USAGE_BLOCKED; part <= USAGE_RECORDER; part++)
        length_ns -= usage.of[part] = CLAMP(usage.of[part], 0, MAX(length_ns, 0));
    usage.of[USAGE_CPU] = MAX(length_ns, 0);
    return usage;
}

#endif
