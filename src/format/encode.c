/* Writes entries, and the parts of records that are too rare to be inline. */
#include "format/encode.h"

static size_t number_bytes(uint64_t number)
{
    size_t bytes = 1;
    for (; number > 0x7F; number >>= 7)
        bytes++;
    return bytes;
}

uint8_t *lapse_put_long_length(uint8_t *values, uint8_t *end)
{
    size_t bytes = (size_t)(end - values);
    uint8_t *moved = __builtin_memmove(values - 1 + number_bytes(bytes), values, bytes);
    lapse_put_number(values - 1, bytes);
    return moved + bytes;
}

static size_t values_bytes(const struct lapse_wire_value *values, size_t count)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += number_bytes(values[i].number) + (values[i].text ? (size_t)values[i].number : 0);
    return bytes;
}

size_t lapse_entry_bytes(const struct lapse_wire_value *values, size_t count)
{
    size_t bytes = values_bytes(values, count);
    return 1 + number_bytes(bytes) + bytes;
}

uint8_t *lapse_put_entry(uint8_t *out, enum lapse_entry_type type, const struct lapse_wire_value *values, size_t count)
{
    *out++ = (uint8_t)type;
    out = lapse_put_number(out, values_bytes(values, count));
    for (size_t i = 0; i < count; i++) {
        out = lapse_put_number(out, values[i].number);
        if (values[i].text)
            out = lapse_put_bytes(out, values[i].text, (size_t)values[i].number);
    }
    return out;
}

static struct lapse_wire_value terminated(const char *text)
{
    return lapse_wire_text(text, __builtin_strlen(text));
}

void lapse_declaration_of(enum lapse_record_kind kind, struct lapse_wire_value values[LAPSE_DECLARATION_VALUES])
{
#define NAMES(name, number, meaning, flags, types, value_names) \
    [(number)-LAPSE_FIRST_DECLARED] = { #name, value_names },
    static const char *const names[][2] = { LAPSE_DECLARED_KINDS(NAMES) };
    LAPSE_ASSERT((int)kind >= LAPSE_FIRST_DECLARED && kind < LAPSE_RECORD_KIND_END);
    values[0] = lapse_wire_number(kind);
    values[1] = terminated(names[kind - LAPSE_FIRST_DECLARED][0]);
    values[2] = lapse_wire_number(lapse_layouts[kind].flags & LAPSE_FINISHES);
    values[3] = terminated(lapse_layouts[kind].types);
    values[4] = terminated(names[kind - LAPSE_FIRST_DECLARED][1]);
}
