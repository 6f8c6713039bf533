/* Encodes fields for the page. */
#include "tool/output/page/fields.h"

#include "format/encode.h"

enum { MAX_STRING_BYTES = 4096, MAX_FIELD_BYTES = MAX_STRING_BYTES + 64 };

static uint8_t *put_string(uint8_t *out, const char *text, size_t bytes)
{
    static const char ellipsis[] = "…";
    if (bytes <= MAX_STRING_BYTES)
        return lapse_put_text(out, text, bytes);
    const char *cut = g_utf8_find_prev_char(text, text + MAX_STRING_BYTES + 1);
    bytes = cut ? (size_t)(cut - text) : 0;
    out = lapse_put_bytes(lapse_put_number(out, bytes + sizeof ellipsis - 1), text, bytes);
    return lapse_put_bytes(out, ellipsis, sizeof ellipsis - 1);
}

static uint8_t *put_value(uint8_t *out, const struct lapse_value *value)
{
    uint8_t *after_type = lapse_put_number(out, value->type);
    switch (value->type) {
    case LAPSE_TYPE_I64:
    case LAPSE_TYPE_I32:
        return lapse_put_signed(after_type, value->as.i64);
    case LAPSE_TYPE_U64:
    case LAPSE_TYPE_U32:
    case LAPSE_TYPE_BOOL:
        return lapse_put_number(after_type, value->as.u64);
    case LAPSE_TYPE_F64:
    case LAPSE_TYPE_F32:
        return lapse_put_bytes(after_type, &value->as.f64, sizeof value->as.f64);
    case LAPSE_TYPE_STRING:
        return put_string(after_type, value->as.string, value->string_bytes);
    default:
        return lapse_put_number(out, LAPSE_TYPE_NONE);
    }
}

void encode_fields(GString *out, const struct attributes *attributes, const struct piece_note *note,
                   struct dictionary *dictionary)
{
    uint8_t bytes[MAX_FIELD_BYTES];
    g_string_truncate(out, 0);
    for (uint32_t i = 0; attributes && i < attributes->field_count; i++) {
        const struct lapse_field *field = &attributes->fields[i];
        uint8_t *end = put_value(lapse_put_number(bytes, dictionary_text(dictionary, field->key)), &field->value);
        g_string_append_len(out, (const char *)bytes, end - bytes);
    }
    if (!note->count)
        return;
    uint8_t *end = lapse_put_number(lapse_put_number(bytes, note->count), note->kind);
    for (uint32_t i = 0; i < note->count; i++)
        end = lapse_put_number(end, note->numbers[i]);
    g_string_append_len(out, (const char *)bytes, end - bytes);
}
