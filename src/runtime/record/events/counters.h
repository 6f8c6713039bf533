/* The fast path of counters. It is inline for the reason that scopes.h gives. */
#ifndef LAPSE_RECORD_EVENTS_COUNTERS_H
#define LAPSE_RECORD_EVENTS_COUNTERS_H

#include "runtime/record/events.h"
#include "runtime/record/lane/lane.h"

/* Each gives the lane back. */
void lapse_lane_count_slowly(struct lapse_lane *taken, lapse_label label, double amount, bool is_delta);
void lapse_lane_count_after_long_gap(struct lapse_lane *lane, struct lapse_subtotal *subtotal, uint64_t now,
                                     bool is_delta, double amount);

/* lapse_record_counter_add() or lapse_record_counter_set(), for a short label.
 *
 * Changes that come in quick succession
 * are always short records: choosing a smaller form would take longer than writing this one. */
LAPSE_INLINE void record_count(lapse_label label, double amount, bool is_delta)
{
    struct lapse_lane *lane = lane_take();
    struct lapse_writer *writer = &lane->writer;
    size_t offset = writer->length;
    struct lapse_subtotal *subtotal =
        LAPSE_LIKELY(lane_can_start_fast(lane)) ? subtotal_find(&lane->subtotals, label) : NULL;
    if (LAPSE_UNLIKELY(!subtotal)) {
        lapse_lane_count_slowly(lane, label, amount, is_delta);
        return;
    }
    uint64_t now = writer_now_fast(writer), dt = now - writer->ticks;
    if (LAPSE_UNLIKELY(dt >= LAPSE_SHORT_COUNTER_TICKS)) {
        lapse_lane_count_after_long_gap(lane, subtotal, now, is_delta, amount);
        return;
    }
    writer->ticks = now;
    subtotal_change(subtotal, now, amount, is_delta);
    writer_put_short_counter(writer, offset, dt, label, amount, is_delta);
    lane_give_back(lane);
}

#endif
