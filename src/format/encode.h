/* Writes the format's values, records and entries.
 * Each function returns the byte after what it wrote; the caller has made the room. */
#ifndef LAPSE_FORMAT_ENCODE_H
#define LAPSE_FORMAT_ENCODE_H

#include "format/records.h"

enum {
    LAPSE_MAX_NUMBER_BYTES = 10,
    /* The most that any record takes, apart from the content of its texts. */
    LAPSE_MAX_RECORD_BYTES = 1 + (3 + LAPSE_MAX_RECORD_VALUES) * LAPSE_MAX_NUMBER_BYTES,
};

static inline uint8_t *lapse_put_number(uint8_t *out, uint64_t number)
{
    for (; LAPSE_UNLIKELY(number > 0x7F); number >>= 7)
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
    /* The analyser does not see that a kind's letters say which values have text. */
    if (count)
        __builtin_memcpy(out, bytes, count); /* NOLINT(clang-analyzer-unix.cstring.NullArg) */
    return out + count;
}

static inline uint8_t *lapse_put_text(uint8_t *out, const char *text, size_t bytes)
{
    return lapse_put_bytes(lapse_put_number(out, bytes), text, bytes);
}

static inline uint8_t *lapse_put_code(uint8_t *out, unsigned code)
{
    *out = (uint8_t)(code << 2);
    return out + 1;
}

/* The values that the functions below take. */

LAPSE_INLINE struct lapse_wire_value lapse_wire_number(uint64_t number)
{
    return (struct lapse_wire_value){ .number = number };
}

LAPSE_INLINE struct lapse_wire_value lapse_wire_signed(int64_t number)
{
    return (struct lapse_wire_value){ .number = (uint64_t)number };
}

LAPSE_INLINE struct lapse_wire_value lapse_wire_real(double real)
{
    return (struct lapse_wire_value){ .real = real };
}

LAPSE_INLINE struct lapse_wire_value lapse_wire_text(const char *text, size_t bytes)
{
    return (struct lapse_wire_value){ .number = bytes, .text = text ? text : "" };
}

/* Expands to an array of the given values, and their count. */
#define LAPSE_WIRE_VALUES(...) \
    (const struct lapse_wire_value[]){ __VA_ARGS__ }, LAPSE_COUNT(((const struct lapse_wire_value[]){ __VA_ARGS__ }))

/* A step of an id or a parent, and a whole amount, are given as the signed number that is stored. */
LAPSE_INLINE uint8_t *lapse_put_value(uint8_t *out, char letter, struct lapse_wire_value value)
{
    switch (letter) {
    case LAPSE_LETTER_UNSIGNED:
    case LAPSE_LETTER_LABEL:
        return lapse_put_number(out, value.number);
    case LAPSE_LETTER_DOUBLE:
        return lapse_put_bytes(out, &value.real, sizeof(double));
    case LAPSE_LETTER_FLOAT:
        return lapse_put_bytes(out, &(float){ (float)value.real }, sizeof(float));
    case LAPSE_LETTER_WORD:
        return lapse_put_bytes(out, &(uint32_t){ (uint32_t)value.number }, sizeof(uint32_t));
    case LAPSE_LETTER_TEXT:
        LAPSE_ASSERT(value.text); /* as lapse_wire_text() makes it */
        return lapse_put_text(out, value.text, (size_t)value.number);
    default:
        return lapse_put_signed(out, (int64_t)value.number);
    }
}

/* Puts the length of the bytes from `values` to `end` before them, where one byte has been left for it. */
uint8_t *lapse_put_long_length(uint8_t *values, uint8_t *end);

/* Writes a record of any kind, declared by any release, whose row has these flags and types. */
LAPSE_INLINE uint8_t *lapse_put_record_as(uint8_t *out, uint64_t kind, unsigned flags, const char *types, uint64_t dt,
                                          const struct lapse_wire_value *values, size_t count)
{
    LAPSE_ASSERT(count == __builtin_strlen(types));
    bool is_declared = kind >= LAPSE_FIRST_DECLARED;
    out = lapse_put_code(out, is_declared ? LAPSE_DECLARED_CODE : (unsigned)kind);
    if (is_declared || flags & LAPSE_TIMED)
        out = lapse_put_number(out, dt);
    if (is_declared)
        out = lapse_put_number(out, kind) + 1;
    uint8_t *first = out;
#pragma GCC unroll 12
    for (size_t i = 0; i < count; i++) {
        bool is_typed = i && types[i] == LAPSE_LETTER_TYPED;
        out = lapse_put_value(out, (char)(is_typed ? lapse_letter_of_type(values[i - 1].number) : types[i]), values[i]);
    }
    if (!is_declared)
        return out;
    if (LAPSE_UNLIKELY(out - first > 0x7F))
        return lapse_put_long_length(first, out);
    first[-1] = (uint8_t)(out - first);
    return out;
}

/* Writes a record from its row of the table. `dt` is ignored unless the kind is timed. */
LAPSE_INLINE uint8_t *lapse_put_record(uint8_t *out, enum lapse_record_kind kind, uint64_t dt,
                                       const struct lapse_wire_value *values, size_t count)
{
    return lapse_put_record_as(out, kind, lapse_layouts[kind].flags, lapse_layouts[kind].types, dt, values, count);
}

#define LAPSE_PUT_RECORD(out, kind, dt, ...) lapse_put_record(out, kind, dt, LAPSE_WIRE_VALUES(__VA_ARGS__))

/* The short forms. The caller has checked that `dt` and the label fit. */

LAPSE_INLINE uint8_t *lapse_put_short_begin(uint8_t *out, uint64_t dt, uint32_t label)
{
    LAPSE_ASSERT(dt < LAPSE_SHORT_SCOPE_TICKS && label < LAPSE_SHORT_LABELS);
    return lapse_put_bytes(out, &(uint32_t){ (label << 16) + (uint32_t)dt * 4 + LAPSE_SHORT_BEGIN }, sizeof(uint32_t));
}

LAPSE_INLINE uint8_t *lapse_put_short_end(uint8_t *out, uint64_t dt)
{
    LAPSE_ASSERT(dt < LAPSE_SHORT_SCOPE_TICKS);
    return lapse_put_bytes(out, &(uint16_t){ (uint16_t)(dt * 4 + LAPSE_SHORT_END) }, sizeof(uint16_t));
}

LAPSE_INLINE uint8_t *lapse_put_short_counter(uint8_t *out, uint64_t dt, uint32_t label, double amount, bool is_delta)
{
    LAPSE_ASSERT(dt < LAPSE_SHORT_COUNTER_TICKS && label < LAPSE_SHORT_LABELS);
    uint32_t head = (label << 16) + (uint32_t)dt * 8 + (is_delta ? LAPSE_SHORT_ADD : LAPSE_SHORT_SET);
    return lapse_put_bytes(lapse_put_bytes(out, &head, sizeof head), &amount, sizeof amount);
}

/* A begin, and an end of the innermost scope, for a `dt` that is too long for the short form but takes three bytes.
 * They are the table's own records, built with no loop and stored as one word, which needs 8 bytes of room. The label
 * must be below LAPSE_SHORT_LABELS, and is padded to three bytes. */
enum { LAPSE_MEDIUM_TICKS = 1 << 21, LAPSE_MEDIUM_BEGIN_BYTES = 7, LAPSE_MEDIUM_END_BYTES = 5 };

LAPSE_INLINE uint64_t lapse_number_in_three_bytes(uint64_t number)
{
    return number + (number & ~UINT64_C(0x7F)) + 2 * (number & ~UINT64_C(0x3FFF)) + 0x8080;
}

LAPSE_INLINE void lapse_put_medium_begin(uint8_t *out, uint64_t dt, uint32_t label)
{
    LAPSE_ASSERT(dt < LAPSE_MEDIUM_TICKS && label < LAPSE_SHORT_LABELS);
    uint64_t rest = lapse_number_in_three_bytes(label) << 32 | LAPSE_RECORD_BEGIN << 2;
    lapse_put_bytes(out, &(uint64_t){ (lapse_number_in_three_bytes(dt) << 8) + rest }, sizeof(uint64_t));
}

LAPSE_INLINE void lapse_put_medium_end(uint8_t *out, uint64_t dt)
{
    LAPSE_ASSERT(dt < LAPSE_MEDIUM_TICKS);
    lapse_put_bytes(out, &(uint64_t){ lapse_number_in_three_bytes(dt) << 8 | LAPSE_RECORD_END << 2 }, sizeof(uint64_t));
}

/* Entries. Their values are unsigned numbers and texts. */

/* The bytes that lapse_put_entry() writes for these values. */
size_t lapse_entry_bytes(const struct lapse_wire_value *values, size_t count);
uint8_t *lapse_put_entry(uint8_t *out, enum lapse_entry_type type, const struct lapse_wire_value *values, size_t count);

/* Fills in the values of the LAPSE_ENTRY_RECORD_KIND entry that declares a kind of the table. */
enum { LAPSE_DECLARATION_VALUES = 5 };
void lapse_declaration_of(enum lapse_record_kind kind, struct lapse_wire_value values[LAPSE_DECLARATION_VALUES]);

#endif
