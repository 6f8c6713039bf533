/* Both structures keep fine bins, and join neighbours in pairs when they run out. Batches are made at the end. */
#include "tool/analyze/comparison/batches.h"

#include "format/compiler.h"

#include <glib.h>
#include <math.h>

/* A power of two. Half of them still make batches of about equal size. */
enum { MOST_SUMS = 256 };

void sequence_add(struct sequence *sequence, double value)
{
    uint64_t index = sequence->count >> sequence->shift;
    if (index == MOST_SUMS) {
        for (size_t i = 0; i < MOST_SUMS / 2; i++)
            sequence->sums[i] = sequence->sums[2 * i] + sequence->sums[2 * i + 1];
        index = sequence->count >> ++sequence->shift;
    } else if (!sequence->shift && !(index & (index - 1))) {
        sequence->sums = g_renew(double, sequence->sums, index ? 2 * index : 1);
    }
    bool starts_a_sum = index << sequence->shift == sequence->count++;
    sequence->sums[index] = starts_a_sum ? value : sequence->sums[index] + value;
}

void sequence_clear(struct sequence *sequence)
{
    g_free(sequence->sums);
    *sequence = (struct sequence){ 0 };
}

struct trimmed_mean sequence_steady_mean(const struct sequence *sequence)
{
    LAPSE_ASSERT(sequence->count > 0);
    uint64_t sums = ((sequence->count - 1) >> sequence->shift) + 1;
    size_t batches = MIN(sums, BATCHES);
    double means[BATCHES];
    for (size_t batch = 0; batch < batches; batch++) {
        uint64_t first = batch * sums / batches, end = (batch + 1) * sums / batches;
        double sum = 0;
        for (uint64_t i = first; i < end; i++)
            sum += sequence->sums[i];
        means[batch] = sum / (double)(MIN(end << sequence->shift, sequence->count) - (first << sequence->shift));
    }
    return trimmed_mean_of(means, batches);
}

void pace_add(struct pace *pace, int64_t time_ns)
{
    time_ns = MAX(time_ns, 0);
    for (; time_ns >> pace->shift >= PACE_BINS; pace->shift++)
        for (size_t i = 0; i < PACE_BINS; i++)
            pace->bins[i] = i < PACE_BINS / 2 ? pace->bins[2 * i] + pace->bins[2 * i + 1] : 0;
    pace->bins[time_ns >> pace->shift]++;
    pace->count++;
}

/* Progress is taken to be even between one bin that holds an end and the next. */
void pace_batches(const struct pace *pace, double start_ns, double lengths_ns[BATCHES])
{
    LAPSE_ASSERT(pace->count > 0);
    uint64_t passed = 0;
    double passed_ns = start_ns;
    size_t batch = 0;
    for (size_t bin = 0; bin < PACE_BINS; bin++) {
        uint64_t ends = pace->bins[bin];
        if (!ends)
            continue;
        double bin_ns = ldexp((double)bin + 1, (int)pace->shift);
        for (; batch < BATCHES && (batch + 1) * pace->count <= (passed + ends) * BATCHES; batch++) {
            double wanted = (double)((batch + 1) * pace->count - passed * BATCHES) / BATCHES;
            double end_ns = passed_ns + (bin_ns - passed_ns) * wanted / (double)ends;
            lengths_ns[batch] = end_ns - start_ns;
            start_ns = end_ns;
        }
        passed += ends;
        passed_ns = bin_ns;
    }
    LAPSE_ASSERT(batch == BATCHES);
}
