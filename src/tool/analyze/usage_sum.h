/* The usage of many instances together, such as the calls of one name. */
#ifndef LAPSE_ANALYZE_USAGE_SUM_H
#define LAPSE_ANALYZE_USAGE_SUM_H

#include "tool/analyze/walk.h"

/* It goes with a total and a self time, which are kept beside it. Zero-initialise it. */
struct usage_sum {
    int64_t read_ns;      /* how much of the total has usage */
    int64_t self_idle_ns; /* how much of the self time was not on the CPU */
    struct usage charged; /* of the total; its CPU time is not kept */
    uint16_t flags;       /* of all the instances that have usage */
};

/* Adds a call that was on the CPU throughout. */
static inline void usage_sum_add_running(struct usage_sum *sum, int64_t total_ns)
{
    sum->read_ns = add_durations(sum->read_ns, total_ns);
    sum->flags |= INSTANCE_HAS_USAGE;
}

/* Adds an instance at its end, with `total` as its part in the total. */
static inline void usage_sum_add_as(struct usage_sum *sum, const struct instance *instance, int64_t total_ns,
                                    const struct usage *total)
{
    usage_sum_add_running(sum, total_ns);
    sum->flags |= instance->flags;
    usage_add(&sum->charged, total);
    int64_t idle_ns = instance->self_ns - instance_usage(instance, USAGE_SELF).of[USAGE_CPU];
    sum->self_idle_ns = add_durations(sum->self_idle_ns, instance_has_ended(instance) ? idle_ns : 0);
}

static inline void usage_sum_add(struct usage_sum *sum, const struct instance *instance)
{
    if (!(instance->flags & INSTANCE_HAS_USAGE))
        return;
    if (G_LIKELY(!(instance->flags & INSTANCE_IS_CHARGED))) {
        usage_sum_add_running(sum, instance->total_ns);
    } else {
        struct usage total = instance_usage(instance, USAGE_TOTAL);
        usage_sum_add_as(sum, instance, instance->total_ns, &total);
    }
}

static inline void usage_sum_merge(struct usage_sum *sum, const struct usage_sum *more)
{
    sum->read_ns = add_durations(sum->read_ns, more->read_ns);
    sum->self_idle_ns = add_durations(sum->self_idle_ns, more->self_idle_ns);
    usage_add(&sum->charged, &more->charged);
    sum->flags |= more->flags;
}

/* Up to a twentieth of the total may lack usage, and counts as CPU time: that is within what is promised of it. */
static inline bool usage_sum_knows(const struct usage_sum *sum, int64_t total_ns, enum usage_part part)
{
    return sum->flags & INSTANCE_HAS_USAGE && total_ns - sum->read_ns <= total_ns / 20 &&
           (part == USAGE_CPU || !(sum->flags & INSTANCE_CPU_ONLY));
}

static inline int64_t usage_sum_part(const struct usage_sum *sum, int64_t total_ns, enum usage_part part)
{
    return usage_fitted(sum->charged, total_ns).of[part];
}

static inline int64_t usage_sum_self_cpu_ns(const struct usage_sum *sum, int64_t self_ns)
{
    return MAX(self_ns - sum->self_idle_ns, 0);
}

#endif
