/* Finds out what keeps this process from using perf_event_open(2). Each result is a phrase to free. */
#ifndef LAPSE_SAMPLE_PERF_OBSTACLE_H
#define LAPSE_SAMPLE_PERF_OBSTACLE_H

#include <stdint.h>

/* Returns NULL unless a seccomp filter forbids the call. Ask this first, since such a filter may kill the caller. */
char *perf_general_obstacle(void);

/* `error` is the errno from opening an event for process `pid` (0 for this one), or the negated one from mapping it. */
char *perf_obstacle_of(int error, uint32_t pid);

#endif
