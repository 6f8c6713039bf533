/* The clock that stamps events: the processor's counter where it can be trusted, and CLOCK_MONOTONIC elsewhere. */
#ifndef LAPSE_OS_CLOCK_H
#define LAPSE_OS_CLOCK_H

#include "format/format.h"

#include <stdbool.h>

/* Fixed by the first call of lapse_os_clock_choose(), which callers serialise. */
extern LAPSE_HIDDEN enum lapse_clock lapse_os_clock;
void lapse_os_clock_choose(void);

/* Ticks a second, or 0 if that has to be worked out from clock syncs. */
uint64_t lapse_os_clock_rate(void);

uint64_t lapse_os_monotonic_ns(void);

/* Other clocks that a program may have taken its own time stamps from. */
uint64_t lapse_os_wall_ns(void);
uint64_t lapse_os_unsteered_ns(void);  /* monotonic time without NTP's corrections */
uint64_t lapse_os_since_boot_ns(void); /* monotonic time with any suspension */

/* The processor's counter, whether or not it is the chosen clock. */
static inline uint64_t lapse_os_counter(void)
{
#if defined(__x86_64__) || defined(__i386__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    /* Without the barrier, two reads may be made out of order. */
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return lapse_os_monotonic_ns();
#endif
}

static inline bool lapse_os_clock_is_counter(void)
{
    return lapse_os_clock != LAPSE_CLOCK_MONOTONIC;
}

static inline uint64_t lapse_os_ticks(void)
{
    return LAPSE_LIKELY(lapse_os_clock_is_counter()) ? lapse_os_counter() : lapse_os_monotonic_ns();
}

/* One moment, on three clocks. A reader turns ticks into time from these. */
struct lapse_os_clock_sync {
    uint64_t ticks;
    uint64_t monotonic_ns;
    uint64_t wall_ns;
};

struct lapse_os_clock_sync lapse_os_clock_sync(void);

#endif
