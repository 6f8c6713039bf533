/* Each field owns one piece of memory: its key, and after that its string if it has one, both terminated. */
#include "runtime/annotate/span/field_set.h"

#include "runtime/annotate/span/thread.h"

#include <string.h>

enum { FIRST_CAPACITY = 4 };

static void free_strings(const struct lapse_field *field)
{
    lapse_span_free((char *)field->key, strlen(field->key) + 1 + field->value.string_bytes + 1);
}

static bool copy_field(struct lapse_field *copy, const struct lapse_field *field)
{
    bool is_text = field->value.type == LAPSE_TYPE_STRING;
    size_t key_bytes = strlen(field->key) + 1, text_bytes = is_text ? lapse_value_text_bytes(&field->value) : 0;
    if (text_bytes > LAPSE_MAX_TEXT_BYTES)
        text_bytes = LAPSE_MAX_TEXT_BYTES;
    char *strings = lapse_span_allocate(key_bytes + text_bytes + 1);
    if (!strings)
        return false;
    *copy = (struct lapse_field){ memcpy(strings, field->key, key_bytes), field->value };
    copy->value.string_bytes = (uint32_t)text_bytes;
    if (is_text)
        copy->value.as.string = memcpy(strings + key_bytes, text_bytes ? field->value.as.string : "", text_bytes);
    return true;
}

static bool grow(struct lapse_field_set *set)
{
    size_t capacity = set->capacity ? 2 * set->capacity : FIRST_CAPACITY;
    struct lapse_field *fields = capacity <= LAPSE_MAX_FIELDS ? lapse_span_allocate(capacity * sizeof *fields) : NULL;
    if (!fields)
        return false;
    if (set->count)
        memcpy(fields, set->fields, set->count * sizeof *fields);
    lapse_span_free(set->fields, set->capacity * sizeof *fields);
    *set = (struct lapse_field_set){ fields, set->count, capacity };
    return true;
}

void lapse_field_set_put(struct lapse_field_set *set, const struct lapse_field *field)
{
    if (!lapse_field_is_valid(field))
        return;
    size_t index = 0;
    while (index < set->count && strcmp(set->fields[index].key, field->key) != 0)
        index++;
    struct lapse_field copy;
    if ((index == set->capacity && !grow(set)) || !copy_field(&copy, field))
        return;
    if (index < set->count)
        free_strings(&set->fields[index]);
    else
        set->count++;
    set->fields[index] = copy;
}

void lapse_field_set_free(struct lapse_field_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        free_strings(&set->fields[i]);
    lapse_span_free(set->fields, set->capacity * sizeof *set->fields);
    *set = (struct lapse_field_set){ 0 };
}
