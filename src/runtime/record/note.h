/* Writes an event's attributes. */
#ifndef LAPSE_RECORD_NOTE_H
#define LAPSE_RECORD_NOTE_H

#include "runtime/record/lane.h"

/* An event's label, and its name if that has to travel with it. */
struct lapse_naming {
    lapse_label label;
    const char *name;
    size_t bytes;
};

struct lapse_naming lapse_note_name_slowly(const struct lapse_event *note);

/* 0 if its name has no label yet. */
LAPSE_INLINE lapse_label note_label(const struct lapse_event *note)
{
    return note->name && note->label ? label_find_renamed(note->label, note->name, note->name_bytes) : note->label;
}

/* This may take the recorder's lock, so it comes before the lane is taken. */
LAPSE_INLINE struct lapse_naming note_naming(const struct lapse_event *note)
{
    lapse_label label = note_label(note);
    return LAPSE_LIKELY(label) ? (struct lapse_naming){ .label = label } : lapse_note_name_slowly(note);
}

/* Any type but a string. */
LAPSE_INLINE uint8_t *note_put_number_value(uint8_t *out, const struct lapse_value *value)
{
    uint32_t type = value->type;
    *out++ = (uint8_t)type;
    if (LAPSE_LIKELY(type == LAPSE_TYPE_I64 || type == LAPSE_TYPE_I32))
        return lapse_put_signed(out, value->as.i64);
    if (type == LAPSE_TYPE_F64)
        return lapse_put_bytes(out, &value->as.f64, sizeof(double));
    if (type == LAPSE_TYPE_F32)
        return lapse_put_bytes(out, &(float){ (float)value->as.f64 }, sizeof(float));
    return lapse_put_number(out, value->as.u64);
}

LAPSE_INLINE bool note_is_number(const struct lapse_value *value)
{
    return value->type > LAPSE_TYPE_NONE && value->type < LAPSE_TYPE_STRING;
}

LAPSE_INLINE bool note_is_plain(const struct lapse_event *note)
{
    return !note->field_count && note->payload.type < LAPSE_TYPE_STRING;
}

LAPSE_INLINE struct lapse_event note_of_paint(lapse_label label, struct lapse_style paint, struct lapse_value payload)
{
    return (struct lapse_event){
        .label = label, .category = paint.category, .color = paint.color, .has_color = paint.color, .payload = payload
    };
}

/* The attributes of a fixed size, for which a chunk's slack has room. */
LAPSE_INLINE uint8_t *note_put_plain(uint8_t *out, const struct lapse_event *note)
{
    if (note->category)
        out = lapse_put_number(lapse_put_code(out, LAPSE_RECORD_CATEGORY), note->category);
    if (note->has_color)
        out = lapse_put_bytes(lapse_put_code(out, LAPSE_RECORD_COLOR), &note->color, sizeof note->color);
    if (!note_is_number(&note->payload))
        return out;
    out = lapse_put_number(lapse_put_code(out, LAPSE_RECORD_FIELD), LAPSE_KEY_PAYLOAD);
    return note_put_number_value(out, &note->payload);
}

uint8_t *lapse_note_put_any(struct lapse_lane *lane, const struct lapse_event *note, const struct lapse_naming *naming);

/* Writes them at the lane's place, after a turnover if need be, and returns where the event's record goes.
 * What no chunk could hold is cut, and that is counted. */
LAPSE_INLINE uint8_t *note_put(struct lapse_lane *lane, const struct lapse_event *note,
                               const struct lapse_naming *naming)
{
    if (!note_is_plain(note) || naming->name)
        return lapse_note_put_any(lane, note, naming);
    return note_put_plain(lane->at, note);
}

/* Writes the attributes, and then a record's code, time and label. */
LAPSE_INLINE uint8_t *note_put_event(struct lapse_lane *lane, const struct lapse_event *note,
                                     const struct lapse_naming *naming, enum lapse_record_kind code)
{
    return lapse_put_number(lane_stamp(lane, note_put(lane, note, naming), code), naming->label & LAPSE_LABEL_ID);
}

#endif
