/* Samples from the kernel, through perf_event_open(2). Nothing runs in the sampled program. */
#ifndef LAPSE_SAMPLE_PERF_EVENTS_H
#define LAPSE_SAMPLE_PERF_EVENTS_H

#include "tool/sample/source.h"

/* With `pid` 0, it samples what the calling thread starts from now on, from its exec. Otherwise it samples that
 * process's main thread, or whichever is left, and perf_events_attach() adds the rest. Returns NULL if it can't, and
 * sets `obstacle` to a phrase that says why. */
struct sample_source *perf_events_open(uint32_t pid, uint64_t period_ns, char **obstacle);

/* Attaches to every thread of the process, and of all its descendants. Returns how many threads it had to leave out. */
unsigned perf_events_attach(struct sample_source *source, struct tasks *tasks, uint32_t pid);

#endif
