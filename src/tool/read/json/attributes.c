/* A *reference* is an offset into `kept`, in units of four bytes. It points to varints, in one of two forms:
 *     a pair   0, the reference of a begin's set, the reference of its end's
 *     a set    the count of fields plus 1, the category's number or 0, the colour, and each field's key, type and value
 * A string value is a length, the bytes, and a terminator. */
#include "tool/read/json/attributes.h"

#include "format/decode.h"
#include "format/encode.h"

#include <string.h>

enum { UNIT_BYTES = 4, NUMBER_BYTES = 10 };

void attributes_init(struct attribute_store *store, struct string_table *strings)
{
    *store = (struct attribute_store){ .strings = strings,
                                       .kept = g_string_new_len("\0\0\0", UNIT_BYTES),
                                       .pending = g_string_new(NULL) };
}

void attributes_clear(struct attribute_store *store)
{
    g_string_free(store->kept, TRUE);
    g_string_free(store->pending, TRUE);
}

void attributes_start_event(struct attribute_store *store)
{
    if (store->pending_count)
        g_string_truncate(store->pending, 0);
    store->pending_count = 0;
}

void attributes_add_field(struct attribute_store *store, const struct interned *key, const struct lapse_value *value)
{
    if (store->pending_count >= LAPSE_MAX_FIELDS) {
        store->strings->model->problems[PROBLEM_CUT_TEXTS] += store->pending_count == LAPSE_MAX_FIELDS;
        store->pending_count = LAPSE_MAX_FIELDS + 1;
        return;
    }
    store->pending_count++;
    bool is_string = value->type == LAPSE_TYPE_STRING;
    size_t bytes = is_string ? cut_to_limit(store->strings->model, value->as.string, value->string_bytes) : 0;
    uint8_t head[3 * NUMBER_BYTES];
    uint8_t *end = lapse_put_number(lapse_put_number(head, key->number), value->type);
    /* A round double ends in zero bytes. Swapping puts them first, where a varint drops them. */
    if (value->type == LAPSE_TYPE_F64)
        end = lapse_put_number(end, __builtin_bswap64(value->as.u64));
    else
        end = lapse_put_signed(end, is_string ? (int64_t)bytes : value->as.i64);
    g_string_append_len(store->pending, (const char *)head, end - head);
    if (is_string)
        g_string_append_c(g_string_append_len(store->pending, value->as.string, (gssize)bytes), '\0');
}

static struct lapse_cursor cursor_at(const GString *bytes, size_t offset)
{
    return (struct lapse_cursor){ .at = (const uint8_t *)bytes->str + offset,
                                  .end = (const uint8_t *)bytes->str + bytes->len };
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

uint32_t attributes_unpack_pending(const struct attribute_store *store, struct lapse_field *fields)
{
    struct lapse_cursor in = cursor_at(store->pending, 0);
    uint32_t count = MIN(store->pending_count, LAPSE_MAX_FIELDS);
    unpack_fields(store->strings, &in, fields, count);
    return count;
}

static uint32_t keep(struct attribute_store *store, const uint64_t numbers[3], const char *body, size_t body_bytes,
                     uint32_t likely)
{
    uint8_t head[3 * NUMBER_BYTES];
    uint8_t *end = lapse_put_number(lapse_put_number(lapse_put_number(head, numbers[0]), numbers[1]), numbers[2]);
    size_t head_bytes = (size_t)(end - head);
    GString *kept = store->kept;
    size_t offset = (size_t)likely * UNIT_BYTES;
    if (likely && offset + head_bytes + body_bytes <= kept->len && memcmp(kept->str + offset, head, head_bytes) == 0 &&
        memcmp(kept->str + offset + head_bytes, body, body_bytes) == 0)
        return likely;

    uint64_t reference = kept->len / UNIT_BYTES;
    store->is_full |= reference > UINT32_MAX;
    if (store->is_full)
        return 0;
    g_string_append_len(kept, (const char *)head, (gssize)head_bytes);
    g_string_append_len(kept, body, (gssize)body_bytes);
    while (kept->len % UNIT_BYTES)
        g_string_append_c(kept, '\0');
    return (uint32_t)reference;
}

uint32_t attributes_keep(struct attribute_store *store, const struct interned *category, uint32_t color,
                         uint32_t likely)
{
    if (!category && !color && !store->pending_count)
        return 0;
    uint64_t numbers[] = { MIN(store->pending_count, LAPSE_MAX_FIELDS) + 1, category ? category->number : 0, color };
    return keep(store, numbers, store->pending->str, store->pending->len, likely);
}

uint32_t attributes_join(struct attribute_store *store, uint32_t begin, uint32_t end)
{
    if (!begin || !end || begin == end)
        return begin | end;
    return keep(store, (uint64_t[]){ 0, begin, end }, "", 0, 0);
}

static struct attributes unpack_set(const struct attribute_store *store, uint64_t reference, struct lapse_field *fields)
{
    struct lapse_cursor in = cursor_at(store->kept, reference * UNIT_BYTES);
    struct attributes attributes = { .field_count = (uint32_t)lapse_get_number(&in) - 1, .fields = fields };
    uint64_t category = lapse_get_number(&in);
    attributes.category = category ? strings_get(store->strings, category)->text : NULL;
    attributes.color = (uint32_t)lapse_get_number(&in);
    unpack_fields(store->strings, &in, fields, attributes.field_count);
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

struct attributes attributes_unpack(const struct attribute_store *store, uint32_t reference, struct lapse_field *fields)
{
    struct lapse_cursor in = cursor_at(store->kept, (size_t)reference * UNIT_BYTES);
    if (lapse_get_number(&in))
        return unpack_set(store, reference, fields);

    struct attributes begin = unpack_set(store, lapse_get_number(&in), fields);
    struct attributes end = unpack_set(store, lapse_get_number(&in), fields + begin.field_count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < begin.field_count; i++) {
        if (!has_key(&end, fields[i].key))
            fields[count++] = fields[i];
    }
    memmove(fields + count, end.fields, end.field_count * sizeof *fields);
    return (struct attributes){ .category = begin.category ? begin.category : end.category,
                                .color = end.color ? end.color : begin.color,
                                .field_count = MIN(count + end.field_count, LAPSE_MAX_FIELDS),
                                .fields = fields };
}
