/* Durations in bounded memory. The count, sum, minimum and maximum are exact, and percentiles are within 1%. */
#ifndef LAPSE_ANALYZE_DISTRIBUTION_H
#define LAPSE_ANALYZE_DISTRIBUTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zero-initialised, it is empty. The fields after `max_ns` are distribution.c's own. */
struct distribution {
    uint64_t count;
    int64_t sum_ns;
    int64_t min_ns;
    int64_t max_ns;
};

void distribution_add(struct distribution *distribution, int64_t duration_ns);
void distribution_merge(struct distribution *into, const struct distribution *from);
void distribution_clear(struct distribution *distribution);

double distribution_mean_ns(const struct distribution *distribution);
double distribution_stddev_ns(const struct distribution *distribution);
/* `fraction` is from 0 to 1. Returns 0 when it is empty. */
int64_t distribution_percentile_ns(const struct distribution *distribution, double fraction);

struct bucket {
    int64_t low_ns; /* both inclusive */
    int64_t high_ns;
    uint64_t count;
};

/* Steps through the buckets that hold anything, shortest first. Start with `*cursor` 0. */
bool distribution_next_bucket(const struct distribution *distribution, size_t *cursor, struct bucket *bucket);

#endif
