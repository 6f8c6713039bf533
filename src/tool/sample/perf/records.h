/* What Lapse asks of perf_event_open(2), and what it makes of the records that come back. */
#ifndef LAPSE_SAMPLE_PERF_RECORDS_H
#define LAPSE_SAMPLE_PERF_RECORDS_H

#include "tool/sample/perf/ring.h"
#include "tool/sample/process/tasks.h"

/* Without `sees_kernel`, which needs privilege, the kernel drops the samples that fall within itself. It is then asked
 * when each thread runs, for kernel_time.h. */
struct perf_event_attr perf_attributes(uint64_t period_ns, uint32_t stack_bytes, bool sees_kernel);

struct perf_cpu {
    struct perf_ring ring;
    int event;              /* the one that the ring is mapped from */
    struct task_id running; /* all 0 if no sampled thread is known to be */
    uint64_t counted_ns;    /* up to when its time has been counted */
    uint64_t recorded_ns;   /* the time of its latest record */
    uint64_t throttled_ns;  /* since when the kernel has held back samples, or 0 */
    uint64_t samples;       /* among its recent records */
    uint64_t switches;      /* likewise */
    uint64_t gaps;          /* the times that it is known or feared to have lost records */
    bool is_full;
};

struct perf_reading {
    const struct perf_event_attr *attributes;
    struct tasks *tasks;
    int64_t clock_offset_ns; /* of this time namespace, which the kernel's stamps know nothing of */
};

/* Takes the records up to `horizon_ns` from all processors, in order of time. */
void perf_records_drain(const struct perf_reading *reading, struct perf_cpu *cpus, size_t count, uint64_t horizon_ns);

#endif
