/* Writes an event's category, colour and fields. Keys travel with each event, so no event allocates. */
#include "runtime/embedded/buffer.h"
#include "runtime/embedded/lane.h"

enum {
    CATEGORY_BYTES = 1 + 5,
    COLOR_BYTES = 1 + 4,
    FIELD_BYTES = 1 + 1 + 1 + LAPSE_MAX_NUMBER_BYTES, /* or a string's length, and then the string */
    KEY_BYTES = 1 + 3,
};

struct budget {
    size_t left_bytes;
    bool write;
};

/* Whether to write something of this size now. What doesn't fit is left out, and that is counted. */
static bool spend(struct budget *budget, size_t bytes)
{
    if (bytes > budget->left_bytes) {
        lapse_embedded.mistakes |= 1U << LAPSE_MISTAKE_CUT_TO_LIMIT;
        return false;
    }
    budget->left_bytes -= bytes;
    return budget->write;
}

static size_t string_bytes(const struct lapse_value *value)
{
    if (value->type != LAPSE_TYPE_STRING || !value->as.string)
        return 0;
    const char *string = value->as.string;
    return lapse_embedded_fit(string, value->string_bytes ? value->string_bytes : __builtin_strlen(string));
}

static void put_value(const struct lapse_value *value)
{
    lapse_buffer_put_number(value->type);
    switch (value->type) {
    case LAPSE_TYPE_I64:
    case LAPSE_TYPE_I32:
        lapse_embedded.at = lapse_put_signed(lapse_embedded.at, value->as.i64);
        break;
    case LAPSE_TYPE_F64:
        lapse_buffer_put_bytes(&value->as.f64, sizeof(double));
        break;
    case LAPSE_TYPE_F32:
        lapse_buffer_put_bytes(&(float){ (float)value->as.f64 }, sizeof(float));
        break;
    case LAPSE_TYPE_STRING:
        lapse_buffer_put_text(value->as.string, string_bytes(value));
        break;
    default:
        lapse_buffer_put_number(value->as.u64);
    }
}

/* A NULL key is the payload's. */
static void put_field(struct budget *budget, const char *key, const struct lapse_value *value)
{
    if (value->type == LAPSE_TYPE_NONE)
        return;
    if (value->type > LAPSE_TYPE_STRING) {
        lapse_embedded.mistakes |= 1U << LAPSE_MISTAKE_BAD_ATTRIBUTE;
        return;
    }
    size_t key_bytes = key ? lapse_embedded_fit(key, __builtin_strlen(key)) : 0;
    if (!spend(budget, (key ? KEY_BYTES + key_bytes : 0) + FIELD_BYTES + string_bytes(value)))
        return;
    if (key) {
        lapse_buffer_put_code(LAPSE_RECORD_NAME);
        lapse_buffer_put_text(key, key_bytes);
    }
    lapse_buffer_put_code(LAPSE_RECORD_FIELD);
    lapse_buffer_put_number(key ? LAPSE_KEY_INLINE : LAPSE_KEY_PAYLOAD);
    put_value(value);
}

size_t lapse_lane_attributes(const struct lapse_event *note, size_t room_bytes, bool write)
{
    struct budget budget = { .left_bytes = room_bytes, .write = write };
    if (note->category && spend(&budget, CATEGORY_BYTES)) {
        lapse_buffer_put_code(LAPSE_RECORD_CATEGORY);
        lapse_buffer_put_number(note->category);
    }
    if (note->has_color && spend(&budget, COLOR_BYTES)) {
        lapse_buffer_put_code(LAPSE_RECORD_COLOR);
        lapse_buffer_put_bytes(&note->color, sizeof note->color);
    }
    put_field(&budget, NULL, &note->payload);
    for (size_t i = 0; i < note->field_count && i < LAPSE_MAX_FIELDS - 1; i++)
        put_field(&budget, note->fields[i].key ? note->fields[i].key : "", &note->fields[i].value);
    return room_bytes - budget.left_bytes;
}
