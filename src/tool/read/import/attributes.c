/* Packed attributes are varints: the count of fields, the category's number or 0, the colour, and each field's key,
 * type and value. A string value is a length, the bytes, and a terminator. */
#include "tool/read/import/attributes.h"

#include "format/decode.h"
#include "format/encode.h"

#include <string.h>

/* The pending bytes start with room for what goes before the fields. */
enum { NUMBER_BYTES = 10, HEAD_BYTES = 3 * NUMBER_BYTES };

void pending_init(struct pending_fields *pending, struct string_table *strings)
{
    *pending = (struct pending_fields){ strings, g_string_set_size(g_string_new(NULL), HEAD_BYTES), 0 };
}

void pending_clear(struct pending_fields *pending)
{
    g_string_free(pending->bytes, TRUE);
}

void pending_reset(struct pending_fields *pending)
{
    if (pending->count)
        g_string_truncate(pending->bytes, HEAD_BYTES);
    pending->count = 0;
}

void pending_add(struct pending_fields *pending, const struct interned *key, const struct lapse_value *value)
{
    if (pending->count >= LAPSE_MAX_FIELDS) {
        pending->strings->model->problems[PROBLEM_CUT_TEXTS] += pending->count == LAPSE_MAX_FIELDS;
        pending->count = LAPSE_MAX_FIELDS + 1;
        return;
    }
    pending->count++;
    bool is_string = value->type == LAPSE_TYPE_STRING;
    size_t bytes = is_string ? cut_to_limit(pending->strings->model, value->as.string, value->string_bytes) : 0;
    uint8_t head[3 * NUMBER_BYTES];
    uint8_t *end = lapse_put_number(lapse_put_number(head, key->number), value->type);
    /* A round double ends in zero bytes. Swapping puts them first, where a varint drops them. */
    if (value->type == LAPSE_TYPE_F64)
        end = lapse_put_number(end, __builtin_bswap64(value->as.u64));
    else
        end = lapse_put_signed(end, is_string ? (int64_t)bytes : value->as.i64);
    g_string_append_len(pending->bytes, (const char *)head, end - head);
    if (is_string)
        g_string_append_c(g_string_append_len(pending->bytes, value->as.string, (gssize)bytes), '\0');
}

static void unpack_fields(const struct string_table *strings, struct lapse_cursor *in, struct lapse_field *fields,
                          size_t count)
{
    for (struct lapse_field *field = fields; field < fields + count; field++) {
        field->key = strings_get(strings, lapse_get_number(in))->text;
        struct lapse_value *value = &field->value;
        *value = (struct lapse_value){ .type = (uint32_t)lapse_get_number(in) };
        if (value->type == LAPSE_TYPE_F64)
            value->as.u64 = __builtin_bswap64(lapse_get_number(in));
        else
            value->as.i64 = lapse_get_signed(in);
        if (value->type == LAPSE_TYPE_STRING) {
            value->string_bytes = (uint32_t)value->as.i64;
            value->as.string = (const char *)lapse_get_bytes(in, value->string_bytes + 1);
        }
    }
}

uint32_t pending_unpack(const struct pending_fields *pending, struct lapse_field *fields)
{
    const uint8_t *bytes = (const uint8_t *)pending->bytes->str;
    struct lapse_cursor in = { .at = bytes + HEAD_BYTES, .end = bytes + pending->bytes->len };
    uint32_t count = MIN(pending->count, LAPSE_MAX_FIELDS);
    unpack_fields(pending->strings, &in, fields, count);
    return count;
}

const void *attributes_pack(struct pending_fields *pending, const struct interned *category, uint32_t color,
                            uint32_t *bytes)
{
    *bytes = 0;
    if (!category && !color && !pending->count)
        return NULL;
    uint8_t head[HEAD_BYTES];
    uint8_t *end = lapse_put_number(head, MIN(pending->count, LAPSE_MAX_FIELDS));
    end = lapse_put_number(lapse_put_number(end, category ? category->number : 0), color);
    size_t unused = HEAD_BYTES - (size_t)(end - head);
    *bytes = (uint32_t)(pending->bytes->len - unused);
    return memcpy(pending->bytes->str + unused, head, HEAD_BYTES - unused);
}

static struct attributes unpack_one(const struct string_table *strings, struct lapse_cursor *in,
                                    struct lapse_field *fields)
{
    struct attributes attributes = { .field_count = (uint32_t)lapse_get_number(in), .fields = fields };
    uint64_t category = lapse_get_number(in);
    attributes.category = category ? strings_get(strings, category)->text : NULL;
    attributes.color = (uint32_t)lapse_get_number(in);
    unpack_fields(strings, in, fields, attributes.field_count);
    return attributes;
}

static bool has_key(const struct attributes *attributes, const char *key)
{
    for (uint32_t i = 0; i < attributes->field_count; i++) {
        if (attributes->fields[i].key == key)
            return true;
    }
    return false;
}

struct attributes attributes_unpack(const struct string_table *strings, const uint8_t *bytes, size_t count,
                                    struct lapse_field *fields)
{
    struct lapse_cursor in = { .at = bytes, .end = bytes + count };
    struct attributes begin = unpack_one(strings, &in, fields);
    if (in.at == in.end)
        return begin;
    struct attributes end = unpack_one(strings, &in, fields + begin.field_count);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < begin.field_count; i++) {
        if (!has_key(&end, fields[i].key))
            fields[kept++] = fields[i];
    }
    memmove(fields + kept, end.fields, end.field_count * sizeof *fields);
    return (struct attributes){ .category = begin.category ? begin.category : end.category,
                                .color = end.color ? end.color : begin.color,
                                .field_count = MIN(kept + end.field_count, LAPSE_MAX_FIELDS),
                                .fields = fields };
}
