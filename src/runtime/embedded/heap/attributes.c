/* Writes an event's category, colour and fields. Keys travel with each event, so no event allocates. */
#include "runtime/embedded/buffer.h"
#include "runtime/embedded/lane.h"
#include "runtime/support/text.h"

struct attribute_budget {
    size_t left_bytes;
    bool write;
};

/* Whether to write something of this size now. What doesn't fit is left out, and that is counted. */
static bool spend(struct attribute_budget *budget, size_t bytes)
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
    return value->type == LAPSE_TYPE_STRING ? lapse_embedded_fit(value->as.string, lapse_value_text_bytes(value)) : 0;
}

/* A NULL key is the payload's. */
static void put_field(struct attribute_budget *budget, const char *key, const struct lapse_value *value)
{
    if (value->type == LAPSE_TYPE_NONE)
        return;
    if (value->type > LAPSE_TYPE_STRING) {
        lapse_embedded.mistakes |= 1U << LAPSE_MISTAKE_BAD_ATTRIBUTE;
        return;
    }
    size_t key_bytes = key ? lapse_embedded_fit(key, __builtin_strlen(key)) : 0;
    size_t text_bytes = string_bytes(value);
    size_t bytes = LAPSE_MOST_BYTES(FIELD, 0, LAPSE_KEY_INLINE, LAPSE_TYPE_STRING, UINT64_MAX) + text_bytes;
    if (!spend(budget, bytes + (key ? LAPSE_MOST_BYTES(NAME, 0, LAPSE_TEXT_BYTES) + key_bytes : 0)))
        return;
    if (key)
        LAPSE_BUFFER_PUT(LAPSE_RECORD_NAME, 0, lapse_wire_text(key, key_bytes));
    /* The bits of any number pass unchanged through the two unions. */
    bool is_text = value->type == LAPSE_TYPE_STRING;
    lapse_embedded.at =
        LAPSE_PUT_RECORD(lapse_embedded.at, LAPSE_RECORD_FIELD, 0,
                         lapse_wire_number(key ? LAPSE_KEY_INLINE : LAPSE_KEY_PAYLOAD), lapse_wire_number(value->type),
                         is_text ? lapse_wire_text(value->as.string, text_bytes) : lapse_wire_number(value->as.u64));
}

size_t lapse_lane_attributes(const struct lapse_event *event, size_t room_bytes, bool write)
{
    struct attribute_budget budget = { .left_bytes = room_bytes, .write = write };
    if (event->category && spend(&budget, LAPSE_MOST_BYTES(CATEGORY, 0, UINT32_MAX)))
        LAPSE_BUFFER_PUT(LAPSE_RECORD_CATEGORY, 0, lapse_wire_number(event->category));
    if (event->has_color && spend(&budget, LAPSE_MOST_BYTES(COLOR, 0, UINT32_MAX)))
        lapse_embedded.at = LAPSE_PUT_RECORD(lapse_embedded.at, LAPSE_RECORD_COLOR, 0, lapse_wire_number(event->color));
    put_field(&budget, NULL, &event->payload);
    for (size_t i = 0; i < event->field_count && i < LAPSE_MAX_FIELDS - 1; i++)
        put_field(&budget, event->fields[i].key ? event->fields[i].key : "", &event->fields[i].value);
    return room_bytes - budget.left_bytes;
}
