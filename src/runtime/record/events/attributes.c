/* Writes the attributes that have no fixed size: names, fields and strings. */
#include "runtime/record/events/attributes.h"

#include "runtime/record/lane/turnover.h"

enum {
    FIELD_BYTES = 32, /* the most that a field takes, apart from its texts */
    SHORT_TEXT_BYTES = 127,
    LEAST_TEXT_BYTES = 64, /* texts are cut to this before any field is left out */
};

/* One try at fitting an event's attributes in the chunk. Each step returns NULL once the room has run out. */
struct attempt {
    const uint8_t *limit;
    size_t most_text_bytes;
    size_t most_fields;
    uint32_t mistakes;
};

static bool has_room(const struct attempt *attempt, const uint8_t *out, size_t bytes)
{
    return out && out + FIELD_BYTES <= attempt->limit && bytes <= (size_t)(attempt->limit - out) - FIELD_BYTES;
}

/* Cuts between UTF-8 characters. */
static struct lapse_wire_value cut_text(struct attempt *attempt, const char *text, size_t bytes)
{
    if (bytes > attempt->most_text_bytes) {
        attempt->mistakes |= 1U << LAPSE_MISTAKE_CUT_TO_LIMIT;
        bytes = attempt->most_text_bytes;
        for (int i = 0; i < 3 && ((uint8_t)text[bytes] & 0xC0) == 0x80; i++)
            bytes--;
    }
    return lapse_wire_text(text, bytes);
}

static uint8_t *put_name(struct attempt *attempt, uint8_t *out, const char *name, size_t bytes)
{
    struct lapse_wire_value text = cut_text(attempt, name, bytes);
    return has_room(attempt, out, (size_t)text.number) ? LAPSE_PUT_RECORD(out, LAPSE_RECORD_NAME, 0, text) : NULL;
}

LAPSE_INLINE size_t string_bytes(const struct lapse_value *value)
{
    return !value->as.string ? 0 : value->string_bytes ? value->string_bytes : strlen(value->as.string);
}

LAPSE_INLINE uint8_t *put_string_field(uint8_t *out, uint32_t key, struct lapse_wire_value text)
{
    return LAPSE_PUT_RECORD(out, LAPSE_RECORD_FIELD, 0, lapse_wire_number(key), lapse_wire_number(LAPSE_WIRE_STRING),
                            text);
}

static uint8_t *put_field(struct attempt *attempt, uint8_t *out, uint32_t key, const struct lapse_value *value)
{
    if (value->type != LAPSE_TYPE_STRING)
        return has_room(attempt, out, 0) ? put_number_field(out, key, value) : NULL;
    struct lapse_wire_value text = cut_text(attempt, value->as.string, string_bytes(value));
    return has_room(attempt, out, (size_t)text.number) ? put_string_field(out, key, text) : NULL;
}

static bool has_value(struct attempt *attempt, const struct lapse_value *value)
{
    if (value->type > LAPSE_TYPE_STRING)
        attempt->mistakes |= 1U << LAPSE_MISTAKE_BAD_ATTRIBUTE;
    return value->type > LAPSE_TYPE_NONE && value->type <= LAPSE_TYPE_STRING;
}

static uint8_t *put_field_with_key(struct attempt *attempt, uint8_t *out, const struct lapse_field *field)
{
    const char *key = field->key ? field->key : "";
    size_t key_bytes = strlen(key);
    lapse_label label = lapse_intern_run_time_name(0, key, key_bytes);
    if (!label)
        out = put_name(attempt, out, key, key_bytes);
    return put_field(attempt, out, label ? label & LAPSE_LABEL_ID : LAPSE_KEY_INLINE, &field->value);
}

static uint8_t *put_all(struct attempt *attempt, const struct lapse_writer *writer, const struct lapse_event *event,
                        const struct lapse_event_name *name)
{
    attempt->limit = writer_content(writer) + writer->limit;
    uint8_t *out = put_fixed_attributes(writer_next(writer), event);
    if (has_value(attempt, &event->payload) && event->payload.type == LAPSE_TYPE_STRING)
        out = put_field(attempt, out, LAPSE_KEY_PAYLOAD, &event->payload);
    size_t count = event->field_count;
    size_t most = attempt->most_fields - (event->payload.type != LAPSE_TYPE_NONE);
    if (count > most) {
        count = most;
        attempt->mistakes |= 1U << LAPSE_MISTAKE_CUT_TO_LIMIT;
    }
    for (size_t i = 0; i < count && out; i++)
        if (has_value(attempt, &event->fields[i].value))
            out = put_field_with_key(attempt, out, &event->fields[i]);
    return name && name->text ? put_name(attempt, out, name->text, name->bytes) : out;
}

/* Tries the chunk as it is, then the next, and then less and less of the attributes. */
LAPSE_NOINLINE static uint8_t *put_slowly(struct lapse_lane *lane, const struct lapse_event *event,
                                          const struct lapse_event_name *name)
{
    struct attempt attempt = { .most_text_bytes = LAPSE_MAX_TEXT_BYTES, .most_fields = LAPSE_MAX_FIELDS };
    uint8_t *out = put_all(&attempt, &lane->writer, event, name);
    if (!out && lapse_lane_turn_over(lane))
        out = put_all(&attempt, &lane->writer, event, name);
    while (!out && attempt.most_fields > 1) {
        if (attempt.most_text_bytes > LEAST_TEXT_BYTES)
            attempt.most_text_bytes /= 2;
        else
            attempt.most_fields /= 2;
        out = put_all(&attempt, &lane->writer, event, name);
    }
    lane->writer.mistakes |= attempt.mistakes;
    return out ? out : writer_next(&lane->writer);
}

LAPSE_NOINLINE static lapse_label look_up_key(struct lapse_lane *lane, const char *key)
{
    lapse_label label = lapse_intern_run_time_name(0, key, strlen(key));
    if (label)
        remember_name(lane, key, label);
    return label;
}

LAPSE_INLINE lapse_label key_label(struct lapse_lane *lane, const char *key)
{
    const struct lapse_name *recent = recent_match(lane, 0, key);
    return LAPSE_LIKELY(recent) ? recent->value : look_up_key(lane, key);
}

uint8_t *lapse_put_any_attributes(struct lapse_lane *lane, const struct lapse_event *event,
                                  const struct lapse_event_name *name)
{
    const struct lapse_writer *writer = &lane->writer;
    size_t count = event->field_count;
    if (LAPSE_UNLIKELY((name && name->text) || event->payload.type >= LAPSE_TYPE_STRING || count >= LAPSE_MAX_FIELDS ||
                       writer->length + (count + 1) * (FIELD_BYTES + SHORT_TEXT_BYTES) > writer->limit))
        return put_slowly(lane, event, name);
    uint8_t *out = put_fixed_attributes(writer_next(writer), event);
    for (const struct lapse_field *field = event->fields; count--; field++) {
        lapse_label key = field->key ? key_label(lane, field->key) : 0;
        if (!key)
            return put_slowly(lane, event, name);
        key &= LAPSE_LABEL_ID;
        size_t bytes;
        if (value_is_number(&field->value))
            out = put_number_field(out, key, &field->value);
        else if (field->value.type == LAPSE_TYPE_STRING && (bytes = string_bytes(&field->value)) <= SHORT_TEXT_BYTES)
            out = put_string_field(out, key, lapse_wire_text(field->value.as.string, bytes));
        else
            return put_slowly(lane, event, name);
    }
    return out;
}
