/* NVTX's time domains: the clocks that a program's time stamps come from, and how they relate to ours.
 *
 * A time stamp is converted when it is submitted, with what the program has said of its clock by then. */
#ifndef LAPSE_NVTX_INJECT_CLOCKS_H
#define LAPSE_NVTX_INJECT_CLOCKS_H

#include "runtime/nvtx/abi_payload.h"
#include "runtime/nvtx/inject/names.h"

/* The callbacks of those names in `struct nvtx_payload_calls`. */
uint64_t lapse_inject_register_clock(nvtx_domain domain, const struct nvtx_time_domain *clock);
void lapse_inject_clock_source(nvtx_domain domain, uint64_t clock, uint64_t flags, int64_t (*read)(void));
void lapse_inject_clock_source_with(nvtx_domain domain, uint64_t clock, uint64_t flags, int64_t (*read)(void *),
                                    void *data);
void lapse_inject_sync_point(nvtx_domain domain, uint64_t from, uint64_t to, int64_t from_time, int64_t to_time);
void lapse_inject_sync_points(nvtx_domain domain, uint64_t from, uint64_t to, const struct nvtx_sync_point *points,
                              size_t count);
void lapse_inject_sync_slope(nvtx_domain domain, uint64_t from, uint64_t to, double slope, int64_t from_time,
                             int64_t to_time);

/* Takes a first reading of the processor's counter, from which its rate is measured if a program ever uses it. */
void lapse_inject_clocks_prepare(void);

/* Turns a time stamp into the time of lapse_now(). With `clock` 0, it is on the clock of `scope` or of one of its
 * parents, or else on ours. Returns false if nothing ties its clock to ours. */
bool lapse_inject_time(struct lapse_event_domain target, uint64_t clock, uint64_t scope, int64_t time,
                       uint64_t *time_ns);

#endif
