/* Puts each sample among the events of its thread, in time order. */
#ifndef LAPSE_READ_NATIVE_SAMPLES_MERGE_H
#define LAPSE_READ_NATIVE_SAMPLES_MERGE_H

#include "tool/read/native/samples/collect.h"
#include "tool/read/source.h"

/* Takes over `events`, and returns just that if there are no samples. The start of the trace moves back to that of the
 * first sampled program. */
struct source *merge_samples(struct source *events, struct collected_samples *samples, struct catalog *catalog);

#endif
