/* Chooses the clock, and relates it to the system's. */
#include "runtime/os/clock.h"

#include "runtime/os/file.h"
#include "runtime/os/process.h"

#include <lapse/recording.h>
#include <string.h>
#include <time.h>

enum { NS_PER_SECOND = 1000000000, SYNC_TRIES = 5 };

enum lapse_clock lapse_os_clock;

static enum lapse_clock best_clock(void)
{
#if defined(__x86_64__) || defined(__i386__)
    /* The kernel checks that the TSC is steady and the same on every core, and leaves it if it is not. */
    char source[32];
    lapse_os_read_text("/sys/devices/system/clocksource/clocksource0/current_clocksource", source, sizeof source);
    return strcmp(source, "tsc\n") == 0 ? LAPSE_CLOCK_TSC : LAPSE_CLOCK_MONOTONIC;
#elif defined(__aarch64__)
    return LAPSE_CLOCK_CNTVCT;
#else
    return LAPSE_CLOCK_MONOTONIC;
#endif
}

void lapse_os_clock_choose(void)
{
    if (lapse_os_clock != LAPSE_CLOCK_PORT)
        return;
    const char *wanted = lapse_os_setting("LAPSE_CLOCK");
    lapse_os_clock = wanted && strcmp(wanted, "monotonic") == 0 ? LAPSE_CLOCK_MONOTONIC : best_clock();
}

uint64_t lapse_os_clock_rate(void)
{
    if (!lapse_os_clock_is_counter())
        return NS_PER_SECOND;
    uint64_t rate = 0;
#ifdef __aarch64__
    __asm__("mrs %0, cntfrq_el0" : "=r"(rate));
#endif
    return rate;
}

static uint64_t read_ns(clockid_t clock)
{
    struct timespec now = { 0 };
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t lapse_os_monotonic_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

uint64_t lapse_os_wall_ns(void)
{
    return read_ns(CLOCK_REALTIME);
}

uint64_t lapse_os_unsteered_ns(void)
{
    return read_ns(CLOCK_MONOTONIC_RAW);
}

uint64_t lapse_os_since_boot_ns(void)
{
    return read_ns(CLOCK_BOOTTIME);
}

uint64_t lapse_now(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

/* Keeps the try that took least, since an interrupt may fall between the readings of any one. */
struct lapse_os_clock_sync lapse_os_clock_sync(void)
{
    struct lapse_os_clock_sync best = { 0 };
    uint64_t least_ticks = UINT64_MAX;
    for (int i = 0; i < SYNC_TRIES; i++) {
        uint64_t before = lapse_os_ticks();
        uint64_t monotonic_ns = read_ns(CLOCK_MONOTONIC);
        uint64_t between = lapse_os_ticks();
        uint64_t wall_ns = read_ns(CLOCK_REALTIME);
        uint64_t taken = lapse_os_ticks() - before;
        if (taken > least_ticks)
            continue;
        least_ticks = taken;
        uint64_t ticks = lapse_os_clock_is_counter() ? before + (between - before) / 2 : monotonic_ns;
        best = (struct lapse_os_clock_sync){ ticks, monotonic_ns, wall_ns };
    }
    return best;
}
