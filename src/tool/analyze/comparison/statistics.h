/* The textbook estimators and tests that a comparison uses. They know nothing of traces. */
#ifndef LAPSE_ANALYZE_COMPARISON_STATISTICS_H
#define LAPSE_ANALYZE_COMPARISON_STATISTICS_H

#include "tool/analyze/distribution.h"

/* A figure on two sides, and how far apart chance could put them. The noise may be infinite. */
struct estimate {
    double old;
    double new;
    double noise;
};

/* The variance of a sum of independent estimates. Zero-initialised, it is that of an exact number. */
struct variance {
    double sum;
    double squares_by_degrees; /* for Welch and Satterthwaite's degrees of freedom */
};

/* Adds the variance of `factor` times another estimate. */
void variance_add(struct variance *variance, struct variance other, double factor);

/* Past this many degrees of freedom, Student's t is taken to change no more. */
enum { MOST_DEGREES = 100 };

/* The critical values of a one-sided test. Set `risk`, and leave the rest zero: they are worked out on first use. */
struct test_level {
    double risk; /* of finding a change that is not there */
    double critical[MOST_DEGREES + 1];
};

/* The point that Student's t exceeds with the level's risk. */
double critical_t(struct test_level *level, double degrees);

/* How far chance could move an estimate with this variance. */
double noise_of(struct test_level *level, struct variance variance);

struct trimmed_mean {
    double value;
    struct variance variance;
};

/* The mean of the middle 60%, with Yuen's variance, which is zero for one value. Sorts the values. */
struct trimmed_mean trimmed_mean_of(double *values, size_t count);

/* Student's two-sample t-test of `old_count` values against the `new_count` after them. Its noise is zero with one a
 * side, and takes the sample's variance as exact if only one side has more. */
struct estimate compare_means(struct test_level *level, const double *values, size_t old_count, size_t new_count);

/* The Hodges-Lehmann estimate: the median ratio of a new duration to an old one. Neither side may be empty. */
double median_ratio(const struct distribution *old, const struct distribution *new);

/* The same against an old value of 1, with the noise of the Wilcoxon-Mann-Whitney test. */
struct estimate compare_ranks(struct test_level *level, const struct distribution *old, const struct distribution *new);

/* A percentile on both sides, with the noise that the order statistics around it give. */
struct estimate compare_percentiles(struct test_level *level, const struct distribution *old,
                                    const struct distribution *new, double fraction);

#endif
