/* A reader uses fewer points than the ring holds, and starts again if a writer has gone further than the difference. */
#include "runtime/nvtx/inject/sync_points.h"

static int64_t point_at(const struct lapse_sync_points *points, unsigned index, int side)
{
    return index ? points->ring[index % LAPSE_SYNC_SLOTS][side] : points->first[side];
}

bool lapse_sync_points_add(struct lapse_sync_points *points, const int64_t point[2])
{
    if (atomic_exchange(&points->is_being_added, true))
        return true;
    unsigned count = points->count;
    bool is_later = !count || (point[0] > point_at(points, count - 1, 0) && point[1] > point_at(points, count - 1, 1));
    for (int side = 0; is_later && side < 2; side++)
        *(count ? &points->ring[count % LAPSE_SYNC_SLOTS][side] : &points->first[side]) = point[side];
    points->count = count + is_later;
    points->is_being_added = false;
    return is_later;
}

static double distance(int64_t from, int64_t to)
{
    return (double)(int64_t)((uint64_t)to - (uint64_t)from);
}

static double slope_between(const struct lapse_sync_points *points, unsigned from, unsigned to)
{
    return distance(point_at(points, from, 1), point_at(points, to, 1)) /
           distance(point_at(points, from, 0), point_at(points, to, 0));
}

static bool convert_with(const struct lapse_sync_points *points, unsigned count, int side, double slope, int64_t *time)
{
    /* Finds the first point that is later than `*time`. The one before the oldest in the ring is the very first. */
    unsigned oldest = count > LAPSE_SYNC_POINTS ? count - LAPSE_SYNC_POINTS : 1, later = oldest;
    for (unsigned end = count; later < end;) {
        unsigned middle = later + (end - later) / 2;
        if (point_at(points, middle, side) <= *time)
            later = middle + 1;
        else
            end = middle;
    }
    unsigned base = later > oldest ? later - 1 : 0;
    if (later < count && *time >= point_at(points, 0, side))
        slope = slope_between(points, base, later);
    else if (points->slope > 0)
        slope = points->slope;
    else if (count > 1)
        slope = slope_between(points, 0, count - 1);

    double step = distance(point_at(points, base, side), *time);
    step = !(slope > 0) ? 0x1p63 : side ? step / slope : step * slope;
    return step > -0x1p62 && step < 0x1p62 &&
           !__builtin_add_overflow(point_at(points, base, !side), (int64_t)(step + (step < 0 ? -0.5 : 0.5)), time);
}

bool lapse_sync_points_convert(const struct lapse_sync_points *points, int side, double nominal_slope, int64_t *time)
{
    for (;;) {
        unsigned count = points->count;
        int64_t result = *time;
        bool is_done = count && convert_with(points, count, side, nominal_slope, &result);
        if (points->count - count >= LAPSE_SYNC_SLOTS - LAPSE_SYNC_POINTS)
            continue;
        *time = is_done ? result : *time;
        return is_done;
    }
}
