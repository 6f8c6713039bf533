/* Writes an event's attributes, which come just before its record. */
#ifndef LAPSE_RECORD_EVENTS_ATTRIBUTES_H
#define LAPSE_RECORD_EVENTS_ATTRIBUTES_H

#include "runtime/record/events/names.h"
#include "runtime/record/lane/entry.h"
#include "runtime/record/lane/usage.h"

LAPSE_INLINE bool value_is_number(const struct lapse_value *value)
{
    return value->type > LAPSE_TYPE_NONE && value->type < LAPSE_TYPE_STRING;
}

/* The first branch is the second with a constant type, which spares the commonest one a switch. */
LAPSE_INLINE uint8_t *put_number_field(uint8_t *out, uint32_t key, const struct lapse_value *value)
{
    struct lapse_wire_value label = lapse_wire_number(key), bits = lapse_wire_number(value->as.u64);
    if (LAPSE_LIKELY(value->type == LAPSE_TYPE_I64))
        return LAPSE_PUT_RECORD(out, LAPSE_RECORD_FIELD, 0, label, lapse_wire_number(LAPSE_WIRE_I64), bits);
    return LAPSE_PUT_RECORD(out, LAPSE_RECORD_FIELD, 0, label, lapse_wire_number(value->type & 7), bits);
}

/* The attributes of a fixed size, for which a chunk's slack has room. */
LAPSE_INLINE uint8_t *put_fixed_attributes(uint8_t *out, const struct lapse_event *event)
{
    if (event->category)
        out = LAPSE_PUT_RECORD(out, LAPSE_RECORD_CATEGORY, 0, lapse_wire_number(event->category));
    if (event->has_color)
        out = LAPSE_PUT_RECORD(out, LAPSE_RECORD_COLOR, 0, lapse_wire_number(event->color));
    return value_is_number(&event->payload) ? put_number_field(out, LAPSE_KEY_PAYLOAD, &event->payload) : out;
}

/* Whether it has no others. */
LAPSE_INLINE bool has_only_fixed_attributes(const struct lapse_event *event)
{
    return !event->field_count && event->payload.type < LAPSE_TYPE_STRING;
}

LAPSE_INLINE struct lapse_event event_of_style(lapse_label label, struct lapse_style style, struct lapse_value payload)
{
    return (struct lapse_event){
        .label = label, .category = style.category, .color = style.color, .has_color = style.color, .payload = payload
    };
}

uint8_t *lapse_put_any_attributes(struct lapse_lane *lane, const struct lapse_event *event,
                                  const struct lapse_event_name *name);

/* Writes them at writer_next(), after a turnover if need be, and returns where the event's record goes. `name` may be
 * NULL. What no chunk could hold is cut, and that is counted. */
LAPSE_INLINE uint8_t *put_attributes(struct lapse_lane *lane, const struct lapse_event *event,
                                     const struct lapse_event_name *name)
{
    if (!has_only_fixed_attributes(event) || (name && name->text))
        return lapse_put_any_attributes(lane, event, name);
    return put_fixed_attributes(writer_next(&lane->writer), event);
}

/* Writes the attributes, and then a record at the present time. */
LAPSE_INLINE void put_event(struct lapse_lane *lane, const struct lapse_event *event,
                            const struct lapse_event_name *name, enum lapse_record_kind kind,
                            const struct lapse_wire_value *values, size_t count)
{
    uint8_t *out = put_attributes(lane, event, name);
    uint64_t dt = lane_reach_now(lane, &out, kind);
    writer_put(&lane->writer, out, kind, dt, values, count);
}

#define PUT_EVENT(lane, event, name, kind, ...) put_event(lane, event, name, kind, LAPSE_WIRE_VALUES(__VA_ARGS__))

LAPSE_INLINE struct lapse_wire_value wire_label(lapse_label label)
{
    return lapse_wire_number(label & LAPSE_LABEL_ID);
}

#endif
