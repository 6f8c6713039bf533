/* Brings the times of packets onto one clock, the trace's, by way of the snapshots that read several at once. */
#ifndef LAPSE_READ_PERFETTO_CLOCKS_H
#define LAPSE_READ_PERFETTO_CLOCKS_H

#include <glib.h>
#include <perfetto.pb-c.h>
#include <stdbool.h>

enum perfetto_clock {
    PERFETTO_CLOCK_REALTIME = 1,
    PERFETTO_CLOCK_MONOTONIC = 3,
    PERFETTO_CLOCK_BOOTTIME = 6,
    /* These mean another clock in each sequence of packets. All others are shared. */
    PERFETTO_CLOCK_FIRST_OWN = 64,
    PERFETTO_CLOCK_LAST_OWN = 127,
};

struct shared_clocks {
    GHashTable *by_id;
    uint32_t trace_clock;
};

void clocks_init(struct shared_clocks *clocks);
void clocks_clear(struct shared_clocks *clocks);

/* For the first pass: learns what a snapshot says of the shared clocks. */
void clocks_add_snapshot(struct shared_clocks *clocks, const Perfetto__Snapshot *snapshot);

/* For the second: learns what it says of a sequence's own clocks. `*own` starts as NULL, and the caller frees it. */
void clocks_add_own(const struct shared_clocks *clocks, GArray **own, const Perfetto__Snapshot *snapshot);

/* Call it for each of a sequence's times, in order, since a time may be a step from the last. Returns false if it is on
 * an own clock that no snapshot has placed. */
bool clocks_convert(const struct shared_clocks *clocks, GArray *own, uint32_t clock, uint64_t time, int64_t *time_ns);

/* What the wall clock read when the trace's clock read 0. Returns false if no snapshot says. */
bool clocks_wall_base(const struct shared_clocks *clocks, int64_t *base_ns);

#endif
