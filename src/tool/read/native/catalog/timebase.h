/* Turns a stream's ticks into nanoseconds from the start of the trace. */
#ifndef LAPSE_READ_NATIVE_CATALOG_TIMEBASE_H
#define LAPSE_READ_NATIVE_CATALOG_TIMEBASE_H

#include <stdint.h>

/* About 36 years. Keeping every time and length within this keeps their sums and differences from overflowing. */
#define LONGEST_NS (INT64_C(1) << 60)

struct timebase {
    uint64_t first_ticks;
    uint64_t last_ticks; /* the latest that may be converted */
    int64_t first_ns;
    /* Nanoseconds a tick, in 64.64 fixed point. It is rounded up, so a whole number of nanoseconds comes out exact. */
    uint64_t whole;
    uint64_t fraction;
    uint64_t ticks_in_32_bits; /* a number of ticks that is surely under 2^32 ns */
};

/* `ticks` is at most the distance from `first_ticks` to `last_ticks`. */
static inline int64_t timebase_length_ns(const struct timebase *timebase, uint64_t ticks)
{
    return (int64_t)(ticks * timebase->whole + (uint64_t)((unsigned __int128)ticks * timebase->fraction >> 64));
}

/* `ticks` is from `first_ticks` to `last_ticks`. */
static inline int64_t timebase_ns(const struct timebase *timebase, uint64_t ticks)
{
    return timebase->first_ns + timebase_length_ns(timebase, ticks - timebase->first_ticks);
}

static inline int64_t timebase_clamped_ns(const struct timebase *timebase, uint64_t ticks)
{
    ticks = ticks < timebase->first_ticks ? timebase->first_ticks : ticks;
    return timebase_ns(timebase, ticks < timebase->last_ticks ? ticks : timebase->last_ticks);
}

/* The inverse, to within a part in 2^53. */
static inline uint64_t timebase_ticks(const struct timebase *timebase, int64_t time_ns)
{
    double ns_a_tick = (double)timebase->whole + (double)timebase->fraction * 0x1p-64;
    double ticks = time_ns > timebase->first_ns ? (double)(time_ns - timebase->first_ns) / ns_a_tick : 0;
    return timebase->first_ticks + (ticks < 0x1p63 ? (uint64_t)ticks : 0);
}

/* The time that is `age` ticks before `ticks`. */
static inline int64_t timebase_ns_before(const struct timebase *timebase, uint64_t ticks, uint64_t age)
{
    return timebase_clamped_ns(timebase, age < ticks ? ticks - age : 0);
}

#endif
