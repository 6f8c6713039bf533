/* Counters. */
#include "runtime/record/events/counters.h"

#include "runtime/record/events/attributes.h"

/* Call sites that use one name share one counter, which is kept with the label that has that name and no site. */
static struct lapse_subtotal *add_subtotal(struct lapse_lane *lane, uint32_t label)
{
    const struct lapse_definition *site = lapse_label_definition(label);
    if (!site)
        return NULL;
    lapse_label bare = lapse_record_label(site->place.domain, site->name.key.text, site->name.key.bytes, NULL, 0, 0);
    struct lapse_definition *name = lapse_label_definition(bare);
    return name ? lapse_subtotal_add(&lane->subtotals, label, &name->counter) : NULL;
}

/* Most amounts are small whole numbers, which this writes in half the bytes of a short record. */
LAPSE_INLINE void put_change(struct lapse_writer *writer, uint8_t *out, uint64_t dt, uint32_t label, double amount,
                             bool is_delta)
{
    if (__builtin_fabs(amount) < INT32_MAX && amount == (int32_t)amount) {
        WRITER_PUT(writer, out, is_delta ? LAPSE_RECORD_ADD_WHOLE : LAPSE_RECORD_SET_WHOLE, dt,
                   lapse_wire_number(label), lapse_wire_signed((int32_t)amount));
    } else {
        WRITER_PUT(writer, out, is_delta ? LAPSE_RECORD_ADD : LAPSE_RECORD_SET, dt, lapse_wire_number(label),
                   lapse_wire_real(amount));
    }
}

/* Each branch has a constant kind, and so needs no look at the table. */
static void put_any_change(struct lapse_writer *writer, uint8_t *out, uint64_t dt, uint32_t label, double amount,
                           bool is_delta)
{
    if (is_delta)
        put_change(writer, out, dt, label, amount, true);
    else
        put_change(writer, out, dt, label, amount, false);
}

void lapse_record_counter_event(const struct lapse_event *event, double amount, bool is_delta)
{
    struct lapse_event_name name = event_name_from(event, LAPSE_BUDGET_COUNTERS);
    struct lapse_lane *lane = lane_open(name.label);
    if (!lane)
        return;
    uint32_t label = name.label & LAPSE_LABEL_ID;
    struct lapse_subtotal *subtotal = name.text ? NULL : subtotal_find(&lane->subtotals, label);
    if (!subtotal && !name.text)
        subtotal = add_subtotal(lane, label);
    uint8_t *out = put_attributes(lane, event, &name);
    uint64_t dt = lane_reach_now(lane, &out, label);
    put_any_change(&lane->writer, out, dt, label, amount, is_delta);
    if (subtotal)
        subtotal_change(subtotal, lane->writer.ticks, amount, is_delta);
    else
        lane->subtotals.has_untracked = true;
    lane_close(lane);
}

LAPSE_NOINLINE void lapse_lane_count_slowly(struct lapse_lane *taken, lapse_label label, double amount, bool is_delta)
{
    lane_give_back(taken);
    lapse_record_counter_event(&(struct lapse_event){ .label = label }, amount, is_delta);
}

LAPSE_NOINLINE void lapse_lane_count_after_long_gap(struct lapse_lane *lane, struct lapse_subtotal *subtotal,
                                                    uint64_t now, bool is_delta, double amount)
{
    uint8_t *out = writer_next(&lane->writer);
    uint64_t dt = lane_reach(lane, &out, now, LAPSE_MOMENT_BEFORE, subtotal->label);
    subtotal_change(subtotal, lane->writer.ticks, amount, is_delta);
    put_any_change(&lane->writer, out, dt, subtotal->label, amount, is_delta);
    lane_close(lane);
}

LAPSE_INLINE void count(lapse_label label, double amount, bool is_delta)
{
    if (LAPSE_LIKELY(label_is_short(label)))
        record_count(label, amount, is_delta);
    else
        lapse_lane_count_slowly(lane_take(), label, amount, is_delta);
}

void lapse_record_counter_set(lapse_label label, double value)
{
    count(label, value, false);
}

void lapse_record_counter_add(lapse_label label, double delta)
{
    count(label, delta, true);
}
