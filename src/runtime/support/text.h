/* The strings and fields that callers pass, and a bounded string builder. */
#ifndef LAPSE_SUPPORT_TEXT_H
#define LAPSE_SUPPORT_TEXT_H

#include <lapse/base.h>

static inline size_t lapse_text_bytes(const char *text)
{
    return text ? __builtin_strlen(text) : 0;
}

static inline size_t lapse_value_text_bytes(const struct lapse_value *value)
{
    return value->as.string && value->string_bytes ? value->string_bytes : lapse_text_bytes(value->as.string);
}

static inline bool lapse_field_is_valid(const struct lapse_field *field)
{
    return field->key && field->value.type != LAPSE_TYPE_NONE && field->value.type <= LAPSE_TYPE_STRING;
}

/* `text` is not terminated. What does not fit is cut. */
struct lapse_builder {
    char *text;
    size_t capacity, bytes;
    bool is_cut;
};

static inline void lapse_builder_append(struct lapse_builder *builder, const char *text, size_t bytes)
{
    if (bytes > builder->capacity - builder->bytes) {
        bytes = builder->capacity - builder->bytes;
        builder->is_cut = true;
    }
    __builtin_memcpy(builder->text + builder->bytes, text, bytes);
    builder->bytes += bytes;
}

static inline void lapse_builder_puts(struct lapse_builder *builder, const char *terminated)
{
    lapse_builder_append(builder, terminated, __builtin_strlen(terminated));
}

#endif
