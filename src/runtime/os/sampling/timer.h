/* Timers that interrupt a thread after each of the kernel's ticks that finds it running, unseen by its program.
 *
 * No system call is interrupted: the kernel looks at a thread's CPU timers only as that thread returns to user space.
 * The signal is one that glibc keeps for itself, so the program can't block it, wait for it or change its handler.
 * glibc uses it for setuid(), and gets those signals still.
 *
 * Nothing here that a handler calls goes through a function that a sanitizer would intercept. These may change errno.
 */
#ifndef LAPSE_OS_SAMPLING_TIMER_H
#define LAPSE_OS_SAMPLING_TIMER_H

#include "runtime/os/registers.h"

#include <stdbool.h>
#include <stddef.h>

struct lapse_os_interruption {
    struct lapse_os_registers registers;
    uint64_t cpu_ns;   /* that the thread has used since the last one */
    bool is_in_kernel; /* the tick was charged as system time: it fell in the system call or fault that is returning */
};

/* `handle` runs with all signals blocked, and errno is restored after it. Returns false if the C library is not glibc.
 */
bool lapse_os_cpu_timers_prepare(void (*handle)(const struct lapse_os_interruption *interruption));

/* Call it after making a thread: glibc installs its own handler when it makes the first. Call it in a new child too,
 * which may have been forked in between. */
void lapse_os_cpu_timers_keep_signal(void);

/* For the calling thread. Returns the timer, or -1. No child inherits it, and an exec deletes it. */
int lapse_os_cpu_timer_start(void);
void lapse_os_cpu_timer_stop(int timer);

/* CLOCK_MONOTONIC. */
uint64_t lapse_os_handler_time_ns(void);

#endif
