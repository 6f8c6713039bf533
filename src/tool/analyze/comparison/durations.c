#include "tool/analyze/comparison/durations.h"

#include "tool/analyze/comparison/runs.h"

void comparison_add_durations(const struct comparison *comparison, const struct change *change,
                              struct distribution sides[SIDES])
{
    const struct measurements *measurements = comparison->measurements;
    const struct compared_subject *subject =
        g_hash_table_lookup(measurements->subjects_by_key, &(uint64_t){ key_of_pair(change->kind, change->name) });
    for (guint i = 0; subject && i < measurements->runs->len; i++) {
        const struct measured_run *run = run_at(measurements, i);
        distribution_merge(&sides[run->side], &subject_in(run, subject->id)->row.durations);
    }
}
