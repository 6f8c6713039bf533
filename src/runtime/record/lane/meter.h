/* Reads the calling thread's CPU clock and counts, and works out what it has waited for since the last time.
 *
 * Each thread has one meter, whichever fibers it runs. Time off the CPU is preemption, a hypervisor's steal included,
 * unless the thread has slept. Then the kernel's count of time spent queued for a core divides it. */
#ifndef LAPSE_RECORD_LANE_METER_H
#define LAPSE_RECORD_LANE_METER_H

#include "format/format.h"

#include <stdbool.h>

/* An event reads the meter if that has not been done for this long. It bounds the error of a call's figures. */
enum { LAPSE_METER_PERIOD_NS = 250000 };

/* What a thread has used, besides its core. */
struct lapse_used {
    uint64_t blocked_ns;
    uint64_t preempted_ns;
    uint64_t page_faults;
    uint64_t sleeps;
    enum lapse_reading_form form; /* the worst of the readings that it holds */
};

/* The kernel's running totals at the last reading. */
struct lapse_meter_totals {
    uint64_t cpu_ns; /* 0 if unknown */
    uint64_t queued_ns;
};

/* Forgets what came before now. Adds only a refusal to `used`. */
void lapse_meter_reset(struct lapse_used *used);

/* Adds what has been used since the last call. `gap_ns` is the time since the thread's last event. */
void lapse_meter_read(struct lapse_used *used, uint64_t gap_ns);

struct lapse_meter_totals lapse_meter_totals(void);

#endif
