/* Writes samples into a Perfetto trace, as a sequence of packets of their own. Perfetto shows them as its own
 * profiler's, in the table `perf_sample`. */
#ifndef LAPSE_OUTPUT_EXPORT_PERFETTO_SAMPLES_H
#define LAPSE_OUTPUT_EXPORT_PERFETTO_SAMPLES_H

#include "tool/analyze/walk.h"

#include <stdio.h>

struct perfetto_samples;

/* The caller checks the stream for errors. */
struct perfetto_samples *perfetto_samples_new(FILE *out, const struct model *model);
void perfetto_samples_free(struct perfetto_samples *writer);

void perfetto_samples_add(struct perfetto_samples *writer, const struct stack_sample *sample, int32_t pid, int32_t tid);

#endif
