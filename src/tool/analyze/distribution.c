/* A few durations are kept as they are. Past that they are counted in buckets, of which only those in use are
 * allocated. */
#include "tool/analyze/distribution.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum { EXACT_DURATIONS = 128, BUCKETS_A_DOUBLING = 64 };

static struct bucket bucket_at(uint32_t index, uint64_t count)
{
    unsigned shift = index < 2 * BUCKETS_A_DOUBLING ? 0 : index / BUCKETS_A_DOUBLING - 1;
    int64_t low_ns = (int64_t)(index - shift * BUCKETS_A_DOUBLING) << shift;
    return (struct bucket){ low_ns, low_ns + (((int64_t)1 << shift) - 1), count };
}

static void count_in_bucket(struct distribution *distribution, int64_t duration_ns, uint64_t count)
{
    uint32_t index = distribution_bucket_of(duration_ns);
    uint32_t had = distribution->bucket_count;
    if (index - distribution->first_bucket >= had) {
        uint32_t first = index - index % BUCKETS_A_DOUBLING;
        uint32_t end = first + BUCKETS_A_DOUBLING;
        if (had) {
            first = MIN(first, distribution->first_bucket);
            end = MAX(end, distribution->first_bucket + had);
        }
        uint64_t *slots = g_new0(uint64_t, end - first);
        if (had)
            memcpy(slots + (distribution->first_bucket - first), distribution->slots, had * sizeof *slots);
        g_free(distribution->slots);
        distribution->slots = slots;
        distribution->first_bucket = first;
        distribution->bucket_count = end - first;
    }
    distribution->slots[index - distribution->first_bucket] += count;
}

/* `held` is the number of durations in the slots so far. */
static void store(struct distribution *distribution, uint64_t held, int64_t duration_ns, uint64_t count, bool is_exact)
{
    if (!distribution->bucket_count && is_exact && held < EXACT_DURATIONS) {
        if (!(held & (held - 1)))
            distribution->slots = g_renew(uint64_t, distribution->slots, held ? 2 * held : 1);
        uint64_t *slot = distribution->slots + held;
        for (; slot > distribution->slots && slot[-1] > (uint64_t)duration_ns; slot--)
            slot[0] = slot[-1];
        *slot = (uint64_t)duration_ns;
        return;
    }
    if (!distribution->bucket_count) {
        uint64_t *exact = g_steal_pointer(&distribution->slots);
        for (uint64_t i = 0; i < held; i++)
            count_in_bucket(distribution, (int64_t)exact[i], 1);
        g_free(exact);
    }
    count_in_bucket(distribution, duration_ns, count);
}

void distribution_make_room(struct distribution *distribution, int64_t duration_ns)
{
    if (!distribution->count)
        distribution->first_ns = distribution->min_ns = duration_ns;
    store(distribution, distribution->count, duration_ns, 1, true);
}

/* The sum of each duration less `first_ns`. */
static long double offsets(const struct distribution *distribution)
{
    return (long double)distribution->sum_ns - (long double)distribution->count * distribution->first_ns;
}

void distribution_merge(struct distribution *into, const struct distribution *from)
{
    if (!from->count)
        return;
    if (!into->count) {
        into->first_ns = from->first_ns;
        into->min_ns = from->min_ns;
    }
    struct bucket bucket;
    for (size_t cursor = 0; distribution_next_bucket(from, &cursor, &bucket); into->count += bucket.count)
        store(into, into->count, bucket.low_ns, bucket.count, !from->bucket_count);
    long double shift = (long double)(from->first_ns - into->first_ns);
    into->squares += (double)(from->squares + 2 * shift * offsets(from) + shift * shift * from->count);
    into->sum_ns = add_durations(into->sum_ns, from->sum_ns);
    into->min_ns = MIN(into->min_ns, from->min_ns);
    into->max_ns = MAX(into->max_ns, from->max_ns);
}

void distribution_clear(struct distribution *distribution)
{
    g_free(distribution->slots);
    *distribution = (struct distribution){ 0 };
}

double distribution_mean_ns(const struct distribution *distribution)
{
    return distribution->count ? (double)distribution->sum_ns / (double)distribution->count : 0;
}

double distribution_stddev_ns(const struct distribution *distribution)
{
    if (distribution->min_ns == distribution->max_ns)
        return 0;
    long double sum = offsets(distribution);
    long double variance = (distribution->squares - sum * sum / distribution->count) / (distribution->count - 1);
    return variance > 0 ? sqrt((double)variance) : 0;
}

int64_t distribution_percentile_ns(const struct distribution *distribution, double fraction)
{
    /* Without the nudge, rounding would make 0.07 of 100 a little over 7, and so the eighth. */
    uint64_t rank = (uint64_t)ceil(fraction * (double)distribution->count * (1 - 1e-15));
    if (rank >= distribution->count)
        return distribution->max_ns;
    if (rank <= 1)
        return distribution->min_ns;
    struct bucket bucket = { 0 };
    size_t cursor = 0;
    for (uint64_t passed = 0; passed < rank && distribution_next_bucket(distribution, &cursor, &bucket);)
        passed += bucket.count;
    return bucket.low_ns + (bucket.high_ns - bucket.low_ns) / 2;
}

bool distribution_next_bucket(const struct distribution *distribution, size_t *cursor, struct bucket *bucket)
{
    if (!distribution->bucket_count) {
        if (*cursor >= distribution->count)
            return false;
        int64_t duration_ns = (int64_t)distribution->slots[(*cursor)++];
        *bucket = (struct bucket){ duration_ns, duration_ns, 1 };
        return true;
    }
    while (*cursor < distribution->bucket_count && !distribution->slots[*cursor])
        ++*cursor;
    if (*cursor == distribution->bucket_count)
        return false;
    *bucket = bucket_at(distribution->first_bucket + (uint32_t)*cursor, distribution->slots[*cursor]);
    bucket->low_ns = MAX(bucket->low_ns, distribution->min_ns);
    bucket->high_ns = MIN(bucket->high_ns, distribution->max_ns);
    ++*cursor;
    return true;
}

size_t distribution_bins(const struct distribution *distribution, int64_t min_ns, int64_t max_ns,
                         struct bucket bins[MOST_DURATION_BINS])
{
    uint32_t first = distribution_bucket_of(min_ns);
    uint32_t later_buckets = distribution_bucket_of(max_ns) - first;
    uint32_t buckets_a_bin = later_buckets / MOST_DURATION_BINS + 1;
    uint32_t count = later_buckets / buckets_a_bin + 1;
    for (uint32_t i = 0; i < count; i++) {
        int64_t high_ns = i + 1 < count ? distribution_bucket_low_ns(first + (i + 1) * buckets_a_bin) - 1 : max_ns;
        bins[i] = (struct bucket){ i ? bins[i - 1].high_ns + 1 : min_ns, high_ns, 0 };
    }
    size_t cursor = 0;
    for (struct bucket bucket; distribution_next_bucket(distribution, &cursor, &bucket);)
        bins[(distribution_bucket_of(MAX(bucket.low_ns, min_ns)) - first) / buckets_a_bin].count += bucket.count;
    return count;
}
