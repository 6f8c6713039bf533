/* Moments that are known on two clocks, and the conversion between them: a line through each two neighbouring points.
 *
 * It keeps the first point and about the latest thousand. Any thread or signal handler may use it, and none waits. */
#ifndef LAPSE_NVTX_INJECT_SYNC_POINTS_H
#define LAPSE_NVTX_INJECT_SYNC_POINTS_H

#include "runtime/nvtx/abi_payload.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { LAPSE_SYNC_SLOTS = 1024, LAPSE_SYNC_POINTS = LAPSE_SYNC_SLOTS - 32 };

/* All zero is empty. The clocks are its sides 0 and 1. */
struct lapse_sync_points {
    atomic_bool is_being_added;
    atomic_uint count;    /* of all that were ever added */
    _Atomic double slope; /* side 1's ticks for each of side 0's, if the program has stated that; or 0 */
    _Atomic int64_t first[2];
    _Atomic int64_t ring[LAPSE_SYNC_SLOTS][2];
};

/* Returns false, and changes nothing, unless the point is later on both clocks than those before it. A point is also
 * passed over while another is being added. */
bool lapse_sync_points_add(struct lapse_sync_points *points, const int64_t point[2]);

/* Converts `*time` from that side to the other. Beyond the points it goes by the stated slope, or else that from the
 * first point to the last, or else `nominal_slope`, which is as `slope`. Returns false if it lacks what it needs. */
bool lapse_sync_points_convert(const struct lapse_sync_points *points, int side, double nominal_slope, int64_t *time);

#endif
