/* The method of batch means, in bounded memory: cuts a run into BATCHES consecutive parts with equal numbers of calls.
 * Warm-up, a delay or a busy spell then spoils only a few parts, which a trimmed mean leaves out. */
#ifndef LAPSE_ANALYZE_COMPARISON_BATCHES_H
#define LAPSE_ANALYZE_COMPARISON_BATCHES_H

#include "tool/analyze/comparison/statistics.h"

enum { BATCHES = 20 };

/* Values in the order of their arrival. Zero-initialised, it is empty. */
struct sequence {
    uint64_t count;
    double *sums; /* each of 2^shift consecutive values; the last may have fewer */
    unsigned shift;
};

void sequence_add(struct sequence *sequence, double value);
void sequence_clear(struct sequence *sequence);

/* The trimmed mean of its batches' means. It must not be empty. */
struct trimmed_mean sequence_steady_mean(const struct sequence *sequence);

enum { PACE_BINS = 4096 };

/* When calls ended, on all threads and in any order. Zero-initialised, it is empty. */
struct pace {
    uint64_t count;
    uint64_t bins[PACE_BINS]; /* each of 2^shift nanoseconds, from time 0 */
    unsigned shift;
};

void pace_add(struct pace *pace, int64_t time_ns);

/* How long each batch of the calls took, the first from `start_ns`. There must be a call. */
void pace_batches(const struct pace *pace, double start_ns, double lengths_ns[BATCHES]);

#endif
