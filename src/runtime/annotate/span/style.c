/* Turns the fields `color` and `category` into an event's style. */
#include "runtime/annotate/model/attributes.h"
#include "runtime/annotate/span/site.h"

#define OPAQUE 0xFF000000U

/* These strings are a few bytes long, which a loop compares in less time than a call takes. */
static inline bool is_same(const char *text, const char *terminated)
{
    while (*terminated && *text == *terminated)
        text++, terminated++;
    return *text == *terminated;
}

static inline bool value_is(const struct lapse_value *value, const char *terminated)
{
    if (!value->string_bytes)
        return is_same(value->as.string, terminated);
    return lapse_text_bytes(terminated) == value->string_bytes &&
           !__builtin_memcmp(value->as.string, terminated, value->string_bytes);
}

/* A colour's name has only letters, and clearing this bit makes a letter a capital. */
static inline bool names_color(const struct lapse_value *value, const struct lapse_named_color *color)
{
    size_t i = 0, limit = value->string_bytes ? value->string_bytes : SIZE_MAX;
    while (color->name[i] && i < limit && (value->as.string[i] & ~0x20) == color->name[i])
        i++;
    return !color->name[i] && (value->string_bytes ? i == limit : !value->as.string[i]);
}

static uint32_t named_color(struct lapse_span_metadata *site, const struct lapse_value *name)
{
    const struct lapse_named_color *first = __atomic_load_n(&site->color, __ATOMIC_RELAXED);
    if (first && names_color(name, first))
        return first->argb;
    const struct lapse_named_color *color = lapse_named_color_find(name->as.string, lapse_value_text_bytes(name));
    if (color && !first)
        __atomic_store_n(&site->color, color, __ATOMIC_RELAXED);
    return color ? color->argb : 0;
}

/* Returns 0 if the value is no colour. */
static uint32_t color_of(struct lapse_span_metadata *site, const struct lapse_value *value)
{
    uint32_t bits = (uint32_t)value->as.u64;
    switch (value->type) {
    case LAPSE_TYPE_STRING:
        return value->as.string ? named_color(site, value) : 0;
    case LAPSE_TYPE_I32:
        return bits | OPAQUE;
    case LAPSE_TYPE_U32:
    case LAPSE_TYPE_I64:
    case LAPSE_TYPE_U64:
        if (value->as.u64 > UINT32_MAX)
            return 0;
        return bits & OPAQUE ? bits : bits | OPAQUE;
    default:
        return 0;
    }
}

static struct lapse_category *category_of(struct lapse_span_metadata *site, const struct lapse_value *name)
{
    if (name->type != LAPSE_TYPE_STRING || !name->as.string)
        return NULL;
    /* Acquire, paired with the release below: whoever finds the category here sees all of it. */
    struct lapse_category *first = __atomic_load_n(&site->category, __ATOMIC_ACQUIRE);
    if (first && value_is(name, first->node.name))
        return first;
    struct lapse_category *category =
        lapse_domain_category(site->domain, name->as.string, lapse_value_text_bytes(name));
    if (!first)
        __atomic_store_n(&site->category, category, __ATOMIC_RELEASE);
    return category;
}

bool lapse_style_take_slow(struct lapse_annotation *annotation, struct lapse_span_metadata *site,
                           const struct lapse_field *field)
{
    uint32_t color = is_same(field->key, "color") ? color_of(site, &field->value) : 0;
    if (color) {
        annotation->event.color = color;
        annotation->event.has_color = true;
        return true;
    }
    struct lapse_category *category = is_same(field->key, "category") ? category_of(site, &field->value) : NULL;
    if (category) {
        annotation->category = category;
        annotation->event.category = category->number;
    }
    return category != NULL;
}
