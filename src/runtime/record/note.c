/* Writes the attributes that have no fixed size: names, fields and strings. */
#include "runtime/record/note.h"

#include "runtime/record/chunk.h"

/* A field's two codes, three lengths, key, type and number. */
enum { FIELD_BYTES = 32, SHORT_TEXT_BYTES = 127, LEAST_PAGE_BYTES = 4096, LEAST_TEXT_BYTES = 64 };

struct attempt {
    const uint8_t *limit;
    size_t most_text_bytes;
    size_t most_fields;
    uint32_t mistakes;
};

struct lapse_naming lapse_note_name_slowly(const struct lapse_event *note)
{
    if (!note->label)
        return (struct lapse_naming){ 0 };
    lapse_label label = lapse_label_rename(note->label, note->name, note->name_bytes);
    if (label)
        return (struct lapse_naming){ .label = label };
    label = lapse_label_select(note->label, note->name, note->name_bytes);
    return (struct lapse_naming){ label, note->name, note->name_bytes };
}

/* From here on, `out` is NULL once the room has run out. */
static bool has_room(const struct attempt *attempt, const uint8_t *out, size_t bytes)
{
    return out && out + FIELD_BYTES <= attempt->limit && bytes <= (size_t)(attempt->limit - out) - FIELD_BYTES;
}

static uint8_t *put_text(struct attempt *attempt, uint8_t *out, const char *text, size_t bytes)
{
    if (bytes > attempt->most_text_bytes) {
        attempt->mistakes |= 1U << LAPSE_MISTAKE_CUT_TO_LIMIT;
        bytes = attempt->most_text_bytes;
        for (int i = 0; i < 3 && ((uint8_t)text[bytes] & 0xC0) == 0x80; i++)
            bytes--;
    }
    return has_room(attempt, out, bytes) ? lapse_put_text(out, text, bytes) : NULL;
}

static uint8_t *put_name(struct attempt *attempt, uint8_t *out, const char *name, size_t bytes)
{
    return has_room(attempt, out, 0) ? put_text(attempt, lapse_put_code(out, LAPSE_RECORD_NAME), name, bytes) : NULL;
}

static uint8_t *put_field(struct attempt *attempt, uint8_t *out, uint32_t key, const struct lapse_value *value)
{
    if (!has_room(attempt, out, 0))
        return NULL;
    out = lapse_put_number(lapse_put_code(out, LAPSE_RECORD_FIELD), key);
    if (value->type != LAPSE_TYPE_STRING)
        return note_put_number_value(out, value);
    const char *text = value->as.string ? value->as.string : "";
    *out++ = LAPSE_WIRE_STRING;
    return put_text(attempt, out, text, value->as.string && value->string_bytes ? value->string_bytes : strlen(text));
}

static bool has_value(struct attempt *attempt, const struct lapse_value *value)
{
    if (value->type > LAPSE_TYPE_STRING)
        attempt->mistakes |= 1U << LAPSE_MISTAKE_BAD_ATTRIBUTE;
    return value->type > LAPSE_TYPE_NONE && value->type <= LAPSE_TYPE_STRING;
}

static uint8_t *put_keyed_field(struct attempt *attempt, uint8_t *out, const struct lapse_field *field)
{
    const char *key = field->key ? field->key : "";
    size_t key_bytes = strlen(key);
    lapse_label label = lapse_label_rename(0, key, key_bytes);
    if (!label)
        out = put_name(attempt, out, key, key_bytes);
    return put_field(attempt, out, label ? label & LAPSE_LABEL_ID : LAPSE_KEY_INLINE, &field->value);
}

static uint8_t *put_all(struct attempt *attempt, uint8_t *out, const struct lapse_event *note,
                        const struct lapse_naming *naming)
{
    out = note_put_plain(out, note);
    if (has_value(attempt, &note->payload) && note->payload.type == LAPSE_TYPE_STRING)
        out = put_field(attempt, out, LAPSE_KEY_PAYLOAD, &note->payload);
    size_t count = note->field_count;
    size_t most = attempt->most_fields - (note->payload.type != LAPSE_TYPE_NONE);
    if (count > most) {
        count = most;
        attempt->mistakes |= 1U << LAPSE_MISTAKE_CUT_TO_LIMIT;
    }
    for (size_t i = 0; i < count && out; i++)
        if (has_value(attempt, &note->fields[i].value))
            out = put_keyed_field(attempt, out, &note->fields[i]);
    return naming->name ? put_name(attempt, out, naming->name, naming->bytes) : out;
}

LAPSE_NOINLINE static uint8_t *put_carefully(struct lapse_lane *lane, const struct lapse_event *note,
                                             const struct lapse_naming *naming)
{
    struct attempt attempt = { lane->limit, LAPSE_MAX_TEXT_BYTES, LAPSE_MAX_FIELDS, 0 };
    uint8_t *out = put_all(&attempt, lane->at, note, naming);
    if (!out && lapse_chunk_turn(lane)) {
        attempt.limit = lane->limit;
        out = put_all(&attempt, lane->at, note, naming);
    }
    while (!out && attempt.most_fields > 1) {
        if (attempt.most_text_bytes > LEAST_TEXT_BYTES)
            attempt.most_text_bytes /= 2;
        else
            attempt.most_fields /= 2;
        out = put_all(&attempt, lane->at, note, naming);
    }
    lane->mistakes |= attempt.mistakes;
    return out ? out : lane->at;
}

/* A key is remembered only if its bytes lie in one page, so that reading as many there later can't fault. */
LAPSE_NOINLINE static lapse_label look_up_key(struct lapse_lane *lane, const char *key)
{
    size_t bytes = strlen(key);
    lapse_label label = lapse_label_rename(0, key, bytes) & LAPSE_LABEL_ID;
    if (label && bytes < 16 && (uintptr_t)key % LEAST_PAGE_BYTES + bytes < LEAST_PAGE_BYTES) {
        struct lapse_name_key text = name_key(0, key, bytes + 1);
        lane->recent_keys[(uintptr_t)key % LAPSE_RECENT_KEYS] =
            (struct lapse_recent_key){ key, text.head, text.tail, (uint32_t)text.bytes, label };
    }
    return label;
}

/* Keys are nearly always literals, so the address finds the one that was there last, and two loads check its text. */
LAPSE_INLINE lapse_label recent_key(const struct lapse_lane *lane, const char *key)
{
    const struct lapse_recent_key *recent = &lane->recent_keys[(uintptr_t)key % LAPSE_RECENT_KEYS];
    if (LAPSE_UNLIKELY(recent->address != key))
        return 0;
    struct lapse_name_key text = name_key(0, key, recent->bytes);
    return LAPSE_LIKELY(text.head == recent->head && text.tail == recent->tail) ? recent->label : 0;
}

/* Returns NULL for a longer string. */
LAPSE_INLINE uint8_t *put_short_string(uint8_t *out, const struct lapse_value *value)
{
    const char *text = value->as.string;
    size_t bytes = !text ? SIZE_MAX : value->string_bytes ? value->string_bytes : strlen(text);
    if (bytes > SHORT_TEXT_BYTES)
        return NULL;
    *out++ = LAPSE_WIRE_STRING;
    *out++ = (uint8_t)bytes;
    if (bytes < 4 || bytes > 8)
        return lapse_put_bytes(out, text, bytes);
    /* Two moves that overlap take less time than a call. */
    memcpy(out, text, 4);
    memcpy(out + bytes - 4, text + bytes - 4, 4);
    return out + bytes;
}

uint8_t *lapse_note_put_any(struct lapse_lane *lane, const struct lapse_event *note, const struct lapse_naming *naming)
{
    size_t count = note->field_count;
    if (LAPSE_UNLIKELY(naming->name || note->payload.type >= LAPSE_TYPE_STRING || count >= LAPSE_MAX_FIELDS ||
                       lane->limit - lane->at < (ptrdiff_t)(count + 1) * (FIELD_BYTES + SHORT_TEXT_BYTES)))
        return put_carefully(lane, note, naming);
    uint8_t *out = note_put_plain(lane->at, note);
    for (const struct lapse_field *field = note->fields; count--; field++) {
        lapse_label key = recent_key(lane, field->key);
        if (LAPSE_UNLIKELY(!key) && !(key = field->key ? look_up_key(lane, field->key) : 0))
            return put_carefully(lane, note, naming);
        out = lapse_put_number(lapse_put_code(out, LAPSE_RECORD_FIELD), key);
        if (note_is_number(&field->value))
            out = note_put_number_value(out, &field->value);
        else if (field->value.type != LAPSE_TYPE_STRING || !(out = put_short_string(out, &field->value)))
            return put_carefully(lane, note, naming);
    }
    return out;
}
