/* Student's t, trimmed means, and the rank statistics, which work on a distribution's buckets. */
#include "tool/analyze/comparison/statistics.h"

#include "format/compiler.h"
#include "tool/read/keys.h"

#include <math.h>
#include <stdlib.h>

enum { BISECTIONS = 44 };

/* The share that a trimmed mean drops at each end. */
static const double trimming = 0.2;
/* The widest bucket of a distribution, over its value. A smaller change may be only rounding. */
static const double bucket_width = 1.0 / 64;

void variance_add(struct variance *variance, struct variance other, double factor)
{
    double square = factor * factor;
    variance->sum += other.sum * square;
    variance->squares_by_degrees += other.squares_by_degrees * square * square;
}

/* The chance that t exceeds the square root of `degrees` times the tangent of `angle`. For whole degrees of freedom
 * that is a finite series in the angle's cosine. */
static double t_tail(double angle, unsigned degrees)
{
    double cosine = cos(angle), term = degrees % 2 ? cosine : 1, series = 0;
    for (unsigned power = degrees % 2; power + 2 <= degrees; power += 2) {
        series += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    series *= sin(angle);
    return (1 - (degrees % 2 ? (angle + series) / G_PI_2 : series)) / 2;
}

double critical_t(struct test_level *level, double degrees)
{
    unsigned whole = (unsigned)CLAMP(round(degrees), 1, MOST_DEGREES);
    if (!level->critical[whole]) {
        double low = 0, high = G_PI_2;
        for (int step = 0; step < BISECTIONS; step++)
            *(t_tail((low + high) / 2, whole) > level->risk ? &low : &high) = (low + high) / 2;
        level->critical[whole] = sqrt(whole) * tan(high);
    }
    return level->critical[whole];
}

double noise_of(struct test_level *level, struct variance variance)
{
    double degrees =
        variance.squares_by_degrees > 0 ? variance.sum * variance.sum / variance.squares_by_degrees : MOST_DEGREES;
    return critical_t(level, degrees) * sqrt(variance.sum);
}

static double mean_of(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
}

static double squared_deviations(const double *values, size_t count)
{
    double mean = mean_of(values, count), sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (values[i] - mean) * (values[i] - mean);
    return sum;
}

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

struct trimmed_mean trimmed_mean_of(double *values, size_t count)
{
    LAPSE_ASSERT(count > 0);
    qsort(values, count, sizeof *values, by_value);
    size_t cut = (size_t)(trimming * (double)count), kept = count - 2 * cut;
    struct trimmed_mean mean = { .value = mean_of(values + cut, kept) };
    if (kept == 1)
        return mean;
    for (size_t i = 0; i < cut; i++) {
        values[i] = values[cut];
        values[count - 1 - i] = values[count - 1 - cut];
    }
    double variance = squared_deviations(values, count) / (double)(kept * (kept - 1));
    mean.variance = (struct variance){ variance, variance * variance / (double)(kept - 1) };
    return mean;
}

struct estimate compare_means(struct test_level *level, const double *values, size_t old_count, size_t new_count)
{
    const double *new = values + old_count;
    struct estimate means = { mean_of(values, old_count), mean_of(new, new_count), 0 };
    double degrees = (double)(old_count + new_count - 2);
    if (degrees > 0) {
        double pooled = (squared_deviations(values, old_count) + squared_deviations(new, new_count)) / degrees;
        means.noise = critical_t(level, MIN(old_count, new_count) > 1 ? degrees : MOST_DEGREES) *
                      sqrt(pooled / (double)old_count + pooled / (double)new_count);
    }
    return means;
}

struct weighted_log {
    double log_ns;
    double share; /* of all the durations */
};

/* A duration of zero counts as one nanosecond, so that it has a ratio. */
static GArray *logs_of(const struct distribution *durations)
{
    GArray *logs = g_array_new(false, false, sizeof(struct weighted_log));
    struct bucket bucket;
    for (size_t cursor = 0; distribution_next_bucket(durations, &cursor, &bucket);) {
        struct weighted_log item = { log(fmax(((double)bucket.low_ns + (double)bucket.high_ns) / 2, 1)),
                                     (double)bucket.count / (double)durations->count };
        g_array_append_val(logs, item);
    }
    LAPSE_ASSERT(logs->len > 0);
    return logs;
}

/* Of all pairs of an old and a new duration, the ratio that `fraction` of them do not exceed. */
static double ratio_at(const GArray *old_logs, const GArray *new_logs, double fraction)
{
    const struct weighted_log *old = &g_array_index(old_logs, struct weighted_log, 0);
    const struct weighted_log *new = &g_array_index(new_logs, struct weighted_log, 0);
    double low = new[0].log_ns - old[old_logs->len - 1].log_ns, high = new[new_logs->len - 1].log_ns - old[0].log_ns;
    for (int step = 0; step < BISECTIONS; step++) {
        double shift = (low + high) / 2, pairs = 0, new_share = 0;
        for (guint i = 0, j = 0; i < old_logs->len; i++) {
            for (; j < new_logs->len && new[j].log_ns <= old[i].log_ns + shift; j++)
                new_share += new[j].share;
            pairs += old[i].share * new_share;
        }
        *(pairs < fraction ? &low : &high) = shift;
    }
    return exp(high);
}

double median_ratio(const struct distribution *old, const struct distribution *new)
{
    g_autoptr(GArray) old_logs = logs_of(old);
    g_autoptr(GArray) new_logs = logs_of(new);
    return ratio_at(old_logs, new_logs, 0.5);
}

struct estimate compare_ranks(struct test_level *level, const struct distribution *old, const struct distribution *new)
{
    g_autoptr(GArray) old_logs = logs_of(old);
    g_autoptr(GArray) new_logs = logs_of(new);
    struct estimate ratio = { 1, ratio_at(old_logs, new_logs, 0.5), INFINITY };
    /* The normal approximation to the share of the pairs in which the new duration is the longer. */
    double m = (double)old->count, n = (double)new->count;
    double margin = critical_t(level, MOST_DEGREES) * sqrt((m + n + 1) / (12 * m * n));
    if (margin < 0.5) {
        double bound = ratio_at(old_logs, new_logs, ratio.new > 1 ? 0.5 - margin : 0.5 + margin);
        ratio.noise = fabs(ratio.new - bound) + bucket_width;
    }
    return ratio;
}

/* How far the true percentile may lie above (`way` 1) or below (-1) the one seen. */
static double percentile_margin(struct test_level *level, const struct distribution *durations, double fraction,
                                int way)
{
    double count = (double)durations->count;
    double bound = fraction + way * critical_t(level, MOST_DEGREES) * sqrt(fraction * (1 - fraction) / count);
    /* Among few calls, the margin may round to no rank at all. */
    bound = way > 0 ? fmax(bound, fraction + 1 / count) : fmin(bound, fraction - 1 / count);
    if (bound <= 0)
        return INFINITY;
    return fabs(
        (double)(distribution_percentile_ns(durations, bound) - distribution_percentile_ns(durations, fraction)));
}

struct estimate compare_percentiles(struct test_level *level, const struct distribution *old,
                                    const struct distribution *new, double fraction)
{
    struct estimate found = { (double)distribution_percentile_ns(old, fraction),
                              (double)distribution_percentile_ns(new, fraction), 0 };
    int way = found.new > found.old ? 1 : -1;
    found.noise = hypot(percentile_margin(level, old, fraction, way), percentile_margin(level, new, fraction, -way)) +
                  bucket_width * found.old;
    return found;
}
