/* Uses a set amount of CPU time, so that the number of samples does not depend on the machine or its load. */
#ifndef SPIN_H
#define SPIN_H

#include <string.h>
#include <time.h>
#include <unistd.h>

#define INLINE static inline __attribute__((always_inline))

INLINE long cpu_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

INLINE void spin(long ms)
{
    for (long end = cpu_ms() + ms; cpu_ms() < end;)
        for (volatile int i = 0; i < 200000; i = i + 1) /* the hot line */
            continue;
}

/* A function of that name which only spins. The compiler can't inline it, merge it with another, or jump to it. */
#define SPINNER(name)                                                  \
    __attribute__((noinline, visibility("default"))) int name(long ms) \
    {                                                                  \
        spin(ms);                                                      \
        __asm__ volatile("" : : "r"(#name));                           \
        return 0;                                                      \
    }

/* Waits until the test has seen the function in the trace, so that the sampler has met the process as it now is. */
INLINE void await_samples(const char *function)
{
    char byte;
    if (write(STDOUT_FILENO, function, strlen(function)) < 0 || write(STDOUT_FILENO, "\n", 1) < 0 ||
        read(STDIN_FILENO, &byte, 1) != 1)
        _exit(1);
}

/* Put after a call, so that the caller stays on the stack. */
#define STAY() __asm__ volatile("")

#endif
