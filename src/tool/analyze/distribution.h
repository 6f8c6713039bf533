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
    int64_t first_ns; /* `squares` sums squared distances from this, which keeps the variance precise */
    double squares;
    uint32_t first_bucket;
    uint32_t bucket_count; /* 0 while there are few durations: `slots` then holds them all, in order */
    uint64_t *slots;
};

/* For sums of durations, which are never negative: stops at INT64_MAX, some 292 years. */
static inline int64_t add_durations(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

/* Each power of two has 64 buckets, so a bucket's middle is within 0.8% of all that it holds. */
static inline uint32_t distribution_bucket_of(int64_t duration_ns)
{
    unsigned shift = 57 - (unsigned)__builtin_clzll((uint64_t)duration_ns | 64);
    return shift * 64 + (uint32_t)(duration_ns >> shift);
}

/* The shortest duration in a bucket. */
static inline int64_t distribution_bucket_low_ns(uint32_t bucket)
{
    unsigned shift = bucket < 128 ? 0 : bucket / 64 - 1;
    return (int64_t)(bucket - shift * 64) << shift;
}

/* The slow path of distribution_add(), for a duration that has no bucket yet. */
void distribution_make_room(struct distribution *distribution, int64_t duration_ns);

/* The duration is not negative. */
static inline void distribution_add(struct distribution *distribution, int64_t duration_ns)
{
    uint32_t slot = distribution_bucket_of(duration_ns) - distribution->first_bucket;
    if (__builtin_expect(slot < distribution->bucket_count, 1))
        distribution->slots[slot]++;
    else
        distribution_make_room(distribution, duration_ns);
    double offset = (double)(duration_ns - distribution->first_ns);
    distribution->squares += offset * offset;
    distribution->count++;
    distribution->sum_ns = add_durations(distribution->sum_ns, duration_ns);
    if (duration_ns < distribution->min_ns)
        distribution->min_ns = duration_ns;
    if (duration_ns > distribution->max_ns)
        distribution->max_ns = duration_ns;
}

void distribution_merge(struct distribution *into, const struct distribution *from);
void distribution_clear(struct distribution *distribution);

double distribution_mean_ns(const struct distribution *distribution);
/* Of a sample: it divides by one less than the count. */
double distribution_stddev_ns(const struct distribution *distribution);
/* The shortest duration that at least `fraction` of them, from 0 to 1, do not exceed. Returns 0 when it is empty. */
int64_t distribution_percentile_ns(const struct distribution *distribution, double fraction);

struct bucket {
    int64_t low_ns; /* both inclusive */
    int64_t high_ns;
    uint64_t count;
};

/* Steps through the buckets that hold anything, shortest first. Start with `*cursor` 0. */
bool distribution_next_bucket(const struct distribution *distribution, size_t *cursor, struct bucket *bucket);

enum { MOST_DURATION_BINS = 24 };

/* Divides the durations from `min_ns` to `max_ns`, which must hold them all, into bins. A bin joins neighbouring
 * buckets, whose scale is logarithmic, so that its count is exact. Returns how many it made. */
size_t distribution_bins(const struct distribution *distribution, int64_t min_ns, int64_t max_ns,
                         struct bucket bins[MOST_DURATION_BINS]);

#endif
