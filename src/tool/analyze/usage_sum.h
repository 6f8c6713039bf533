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

/* Adds an instance at its end. It has `total_ns` in the total, which is all of that extent of it, or 0. */
static inline void usage_sum_add(struct usage_sum *sum, const struct instance *instance, enum usage_extent extent,
                                 int64_t total_ns)
{
    if (!(instance->flags & INSTANCE_HAS_USAGE))
        return;
    usage_sum_add_running(sum, total_ns);
    if (G_LIKELY(!(instance->flags & INSTANCE_IS_CHARGED)))
        return;
    sum->flags |= instance->flags;
    struct usage total = instance_usage(instance, extent);
    if (total_ns)
        usage_add(&sum->charged, &total);
    int64_t idle_ns = instance->self_ns - instance_usage(instance, USAGE_SELF).of[USAGE_CPU];
    sum->self_idle_ns = add_durations(sum->self_idle_ns, instance_has_ended(instance) ? idle_ns : 0);
}

/* What an output shows of one instance, or of a sum. */
struct usage_figures {
    struct usage usage; /* of `total_ns` */
    int64_t total_ns;
    int64_t self_cpu_ns;
    bool has_cpu;
    bool has_parts; /* the others are known too */
};

static inline bool usage_figures_know(const struct usage_figures *figures, enum usage_part part)
{
    return part == USAGE_CPU ? figures->has_cpu : figures->has_parts;
}

/* A wait in short gaps is known to be in the scope around them, but not whether in its self time. So it is taken from
 * that only as far as the children leave no room for it. */
static inline int64_t usage_self_cpu_ns(const struct usage *whole, int64_t uncharged_self_ns)
{
    return CLAMP(uncharged_self_ns, 0, whole->of[USAGE_CPU]);
}

/* Up to a twentieth of the total may lack usage, and counts as CPU time: that is within what is promised of it. */
static inline struct usage_figures usage_of_sum(const struct usage_sum *sum, int64_t total_ns, int64_t self_ns)
{
    bool has_cpu = sum->flags & INSTANCE_HAS_USAGE && total_ns - sum->read_ns <= total_ns / 20;
    struct usage usage = usage_fitted(sum->charged, total_ns);
    return (struct usage_figures){ usage, total_ns, usage_self_cpu_ns(&usage, self_ns - sum->self_idle_ns), has_cpu,
                                   has_cpu && !(sum->flags & INSTANCE_CPU_ONLY) };
}

/* Of its whole length, whether or not it ended. Only during the visitor's `end`. */
static inline struct usage_figures usage_of_instance(const struct instance *instance)
{
    struct usage_figures figures = { .total_ns = instance->end_ns - instance->start_ns };
    if (!(instance->flags & INSTANCE_HAS_USAGE))
        return figures;
    figures.usage = instance_usage(instance, USAGE_WHOLE);
    figures.self_cpu_ns = usage_self_cpu_ns(&figures.usage, instance_usage(instance, USAGE_SELF).of[USAGE_CPU]);
    figures.has_cpu = true;
    figures.has_parts = !(instance->flags & INSTANCE_CPU_ONLY);
    return figures;
}

#endif
