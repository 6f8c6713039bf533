/* What the kernel has counted of a thread. These keep errno, are no cancellation points, and leave no descriptor open.
 * Each returns false if the kernel refuses. */
#ifndef LAPSE_OS_USAGE_H
#define LAPSE_OS_USAGE_H

#include <stdbool.h>
#include <stdint.h>

struct lapse_os_counts {
    uint64_t page_faults;
    uint64_t sleeps;        /* the times that it gave up its core */
    uint64_t preemptions;   /* and that its core was taken */
    uint64_t coarse_cpu_ns; /* moves only with the scheduler's tick */
};

/* These two are for the calling thread. Reading its clock makes the scheduler notice that a time slice has run out, so
 * a thread often loses its core just as that call returns. */
bool lapse_os_thread_counts(struct lapse_os_counts *counts);
bool lapse_os_thread_cpu_ns(uint64_t *cpu_ns);

struct lapse_os_schedule {
    uint64_t cpu_ns;    /* up to a tick behind, while the thread runs */
    uint64_t queued_ns; /* for which it was able to run, and had no core. A wait counts once it is over */
};

/* From /proc, which takes several times as long as the two above. The thread is of this process, and 0 means the
 * caller. */
bool lapse_os_thread_schedule(uint32_t thread_id, struct lapse_os_schedule *schedule);

/* Whether a thread of this process has a core, or is waiting for one. */
bool lapse_os_thread_is_runnable(uint32_t thread_id);

/* How many cores the process's main thread may run on, or 0. */
uint32_t lapse_os_core_count(void);

#endif
