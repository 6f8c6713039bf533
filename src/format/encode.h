/* Writes the format's values. Each function returns the byte after what it wrote; the caller has made the room. */
#ifndef LAPSE_FORMAT_ENCODE_H
#define LAPSE_FORMAT_ENCODE_H

#include "format/format.h"

enum { LAPSE_MAX_NUMBER_BYTES = 10 };

static inline uint8_t *lapse_put_number(uint8_t *out, uint64_t number)
{
    for (; __builtin_expect(number > 0x7F, 0); number >>= 7)
        *out++ = (uint8_t)(number | 0x80);
    *out++ = (uint8_t)number;
    return out;
}

static inline uint8_t *lapse_put_signed(uint8_t *out, int64_t number)
{
    return lapse_put_number(out, ((uint64_t)number << 1) ^ (uint64_t)(number >> 63));
}

static inline uint8_t *lapse_put_bytes(uint8_t *out, const void *bytes, size_t count)
{
    if (count)
        __builtin_memcpy(out, bytes, count);
    return out + count;
}

static inline uint8_t *lapse_put_text(uint8_t *out, const char *text, size_t bytes)
{
    return lapse_put_bytes(lapse_put_number(out, bytes), text, bytes);
}

static inline uint8_t *lapse_put_code(uint8_t *out, enum lapse_code code)
{
    *out = (uint8_t)(code << 2);
    return out + 1;
}

/* One value of an entry: a text if `text` is not NULL, and then `number` is its length. */
struct lapse_entry_value {
    uint64_t number;
    const char *text;
};

/* The bytes that lapse_put_entry() writes for these values. */
size_t lapse_entry_bytes(const struct lapse_entry_value *values, size_t count);
uint8_t *lapse_put_entry(uint8_t *out, enum lapse_entry_type type, const struct lapse_entry_value *values,
                         size_t count);

#endif
