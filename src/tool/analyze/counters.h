/* Each counter's range and last value, and what it came to at each node of a call tree.  */
#ifndef LAPSE_ANALYZE_COUNTERS_H
#define LAPSE_ANALYZE_COUNTERS_H

#include "tool/analyze/tree.h"

/* Samples applied to zero in time order: a delta adds, and a value replaces. */
struct counter_sum {
    double amount;
    uint64_t samples;
    int64_t set_ns;     /* of the latest value */
    uint64_t set_order; /* its place among the counter's samples, for values set at the same time */
};

/* A sum of deltas is divided among the iterations, but a value is not. */
static inline double sum_per_iteration(const struct counter_sum *sum, uint64_t iterations)
{
    return iterations > 1 && !sum->set_order ? sum->amount / (double)iterations : sum->amount;
}

/* A counter at a node. There is one wherever a sample was taken, and at every node above. */
struct counter_share {
    const struct tree_node *node;
    struct counter_sum self;  /* of the samples taken while it was the innermost scope */
    struct counter_sum total; /* of those and all below */
};

struct counter_figures {
    uint32_t name;
    uint64_t samples;
    /* With several processes: the sum of their totals if it only has deltas, and otherwise the latest total of any. */
    double last;
    double min; /* NaN is passed over, unless there is nothing else */
    double max;
    /* The fields of these names, where all samples that have one agree; or NULL. */
    const char *unit;
    const char *scope;
    bool is_clipped; /* changes may be missing from these figures, because of a gap */
};

struct counters *counters_new(void);
void counters_free(struct counters *counters);

/* For the `on_counter` of a tree's options. Call counters_finish() after the walk. */
void counters_add(void *counters, const struct counter_sample *sample, uint32_t process, const struct tree_node *node);
void counters_finish(struct counters *counters, const struct selection *selection);

/* Of struct counter_figures, ordered by domain and name. The caller frees the array. */
GPtrArray *counters_sorted(const struct counters *counters, const struct model *model);

/* NULL if the counter has no sample at or below the node. */
const struct counter_share *counter_share(const struct counter_figures *counter, const struct tree_node *node);

/* Of struct counter_share: all of a counter's, each parent followed by those below it. The caller frees the array. */
GPtrArray *counter_shares(const struct counter_figures *counter);

#endif
