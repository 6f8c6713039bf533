/* Writes entries. */
#include "format/encode.h"

static size_t number_bytes(uint64_t number)
{
    size_t bytes = 1;
    for (; number > 0x7F; number >>= 7)
        bytes++;
    return bytes;
}

static size_t values_bytes(const struct lapse_entry_value *values, size_t count)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += number_bytes(values[i].number) + (values[i].text ? (size_t)values[i].number : 0);
    return bytes;
}

size_t lapse_entry_bytes(const struct lapse_entry_value *values, size_t count)
{
    size_t bytes = values_bytes(values, count);
    return 1 + number_bytes(bytes) + bytes;
}

uint8_t *lapse_put_entry(uint8_t *out, enum lapse_entry_type type, const struct lapse_entry_value *values, size_t count)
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
