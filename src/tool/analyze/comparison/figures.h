/* Turns the measured runs into estimates: each figure on both sides, with its noise. judge.c decides what they mean. */
#ifndef LAPSE_ANALYZE_COMPARISON_FIGURES_H
#define LAPSE_ANALYZE_COMPARISON_FIGURES_H

#include "tool/analyze/comparison/runs.h"

/* A figure in two forms. A change in either counts. */
struct figure {
    enum metric metric;
    /* Robust against outliers and warm-up. Its noise is that among the calls or among the runs, whichever is larger. */
    struct estimate steady;
    /* As a report shows it. Only the runs give it a noise, which is infinite unless each side has several. */
    struct estimate plain;
    double weight_ns; /* the time that a change of 100% would cost the run */
};

struct estimator {
    const struct comparison *comparison;
    const struct measurements *measurements;
    struct test_level each_row;   /* the risk, shared among the rows that could fail */
    struct test_level among_runs; /* the whole risk, for a test that comes on top of one of those */
    double length_ns[SIDES];      /* the steady time in any call, or the elapsed time if that is less */
    enum workload workload;
    double work_ratio;           /* the least by which every name's count has grown or fallen; 1 unless they all have */
    bool has_random_counts;      /* a count that rose is taken for a Poisson variable */
    struct steady_sum *subjects; /* figures.c's own, as is the next */
    struct steady_sum *paths;
};

/* A name with less than `least_share` of the run is not counted among the rows that could fail. */
void estimator_init(struct estimator *estimator, const struct comparison *comparison, double least_share);
void estimator_clear(struct estimator *estimator);

static inline bool is_replicated(const struct comparison *comparison)
{
    return comparison->runs[SIDE_OLD] > 1 && comparison->runs[SIDE_NEW] > 1;
}

/* The means over each side's runs. The count is of the calls that ended, or of a counter's samples. */
struct estimate mean_count(struct estimator *estimator, uint32_t subject);
struct estimate mean_total_ns(struct estimator *estimator, uint32_t subject);

/* What a sum over the new side's calls is multiplied by, so that more work done is not taken for slower work. */
double work_scale(const struct estimator *estimator, double old_count, double new_count);

/* A figure of one call needs calls on both sides. */
struct figure estimate_figure(struct estimator *estimator, uint32_t subject, enum metric metric);
struct figure estimate_elapsed(struct estimator *estimator);

/* The old side's steady time, divided so that nothing counts twice: all of a path's goes to the outermost subject that
 * has many calls, or has nothing inside it. This is a subject's part, and the next is the sum, with the time that went
 * to none. */
double outermost_ns(const struct estimator *estimator, uint32_t subject);
double all_calls_ns(const struct estimator *estimator);

/* A subject's old time outside the calls inside it, if that has grown by more than `fraction` for a call; or else 0. */
double own_ns_if_slower(const struct estimator *estimator, uint32_t subject, double fraction);

/* The innermost path, at or inside the subject's calls, that has over half of a change in the direction `way`: of the
 * total, or with `is_per_call` of one call. NULL if the change is spread more widely. */
const struct compared_path *path_of_change(struct estimator *estimator, uint32_t subject, int way, bool is_per_call);

#endif
