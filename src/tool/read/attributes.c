/* A copy is one allocation: the attributes, their fields, and then the fields' strings. */
#include "tool/read/attributes.h"

#include "format/format.h"

#include <string.h>

struct attributes_copy {
    struct attributes attributes;
    size_t references;
    struct lapse_field fields[];
};

const struct attributes *attributes_copy(const struct attributes *attributes)
{
    if (!attributes)
        return NULL;
    size_t count = attributes->field_count;
    size_t bytes = sizeof(struct attributes_copy) + count * sizeof(struct lapse_field);
    for (size_t i = 0; i < count; i++)
        if (attributes->fields[i].value.type == LAPSE_TYPE_STRING)
            bytes += (size_t)attributes->fields[i].value.string_bytes + 1;

    struct attributes_copy *copy = g_malloc(bytes);
    copy->attributes = *attributes;
    copy->attributes.fields = copy->fields;
    copy->references = 1;
    char *strings = (char *)(copy->fields + count);
    for (size_t i = 0; i < count; i++) {
        copy->fields[i] = attributes->fields[i];
        struct lapse_value *value = &copy->fields[i].value;
        if (value->type == LAPSE_TYPE_STRING) {
            value->as.string = memcpy(strings, value->as.string, (size_t)value->string_bytes + 1);
            strings += (size_t)value->string_bytes + 1;
        }
    }
    return &copy->attributes;
}

const struct attributes *attributes_share(const struct attributes *copy)
{
    if (copy)
        ((struct attributes_copy *)copy)->references++;
    return copy;
}

void attributes_release(const struct attributes *copy)
{
    LAPSE_ASSERT(!copy || ((const struct attributes_copy *)copy)->references > 0);
    if (copy && !--((struct attributes_copy *)copy)->references)
        g_free((struct attributes_copy *)copy);
}

/* Keys are interned, so they compare by pointer. Returns `count` if it is not there. */
static uint32_t find_key(const struct lapse_field *fields, uint32_t count, const char *key)
{
    uint32_t index = 0;
    while (index < count && fields[index].key != key)
        index++;
    return index;
}

bool attributes_amend(const struct attributes **copy, const struct attributes *more, bool last_wins)
{
    if (!more)
        return true;
    struct attributes merged = *copy ? **copy : (struct attributes){ 0 };
    if (merged.field_count >= LAPSE_MAX_FIELDS && !last_wins && !more->category && !more->color)
        return !more->field_count;
    g_autofree struct lapse_field *fields = g_new(struct lapse_field, merged.field_count + more->field_count + 1);
    if (merged.field_count)
        memcpy(fields, merged.fields, merged.field_count * sizeof *fields);
    merged.fields = fields;
    merged.category = more->category ? more->category : merged.category;
    merged.color = more->color ? more->color : merged.color;

    bool fits = true;
    for (uint32_t i = 0; i < more->field_count; i++) {
        uint32_t index = last_wins ? find_key(fields, merged.field_count, more->fields[i].key) : merged.field_count;
        if (index == merged.field_count && index >= LAPSE_MAX_FIELDS) {
            fits = false;
            continue;
        }
        fields[index] = more->fields[i];
        merged.field_count += index == merged.field_count;
    }
    const struct attributes *old = *copy;
    *copy = attributes_copy(&merged);
    attributes_release(old);
    return fits;
}
