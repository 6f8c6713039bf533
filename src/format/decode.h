/* Reads the format's values, entries and records, of any version, from bytes that may hold anything.
 * Past the end, every value reads as zero or empty and `overrun` is set, so a caller checks once, afterwards. */
#ifndef LAPSE_FORMAT_DECODE_H
#define LAPSE_FORMAT_DECODE_H

#include "format/records.h"

#include <stdbool.h>

struct lapse_cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool overrun;
    /* Among records: */
    uint64_t near_id; /* the id from which the next is a step */
    uint64_t ticks;   /* the time of the last one, which stops at UINT64_MAX */
};

static inline uint64_t lapse_get_number(struct lapse_cursor *in)
{
    if (LAPSE_LIKELY(in->at < in->end && *in->at < 0x80))
        return *in->at++;
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && in->at < in->end; shift += 7) {
        uint8_t byte = *in->at++;
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return number;
    }
    in->overrun = true;
    return 0;
}

static inline int64_t lapse_get_signed(struct lapse_cursor *in)
{
    uint64_t number = lapse_get_number(in);
    return (int64_t)((number >> 1) ^ (0 - (number & 1)));
}

/* Passes over `count` bytes and returns the first, or NULL if there aren't that many. */
static inline const uint8_t *lapse_get_bytes(struct lapse_cursor *in, uint64_t count)
{
    const uint8_t *bytes = in->at;
    if (count > (size_t)(in->end - bytes)) {
        in->at = in->end;
        in->overrun = true;
        return NULL;
    }
    in->at += count;
    return bytes;
}

/* The text is not terminated, and never NULL. */
static inline const char *lapse_get_text(struct lapse_cursor *in, size_t *bytes)
{
    uint64_t count = lapse_get_number(in);
    const uint8_t *text = lapse_get_bytes(in, count);
    *bytes = text ? (size_t)count : 0;
    return text ? (const char *)text : "";
}

/* Takes the next entry, and points `values` at its values. Returns its type, or 0 at the end or on an overrun. */
static inline unsigned lapse_get_entry(struct lapse_cursor *in, struct lapse_cursor *values)
{
    if (!in->at || in->at == in->end)
        return 0;
    unsigned type = *in->at++;
    size_t bytes;
    const uint8_t *first = (const uint8_t *)lapse_get_text(in, &bytes);
    *values = (struct lapse_cursor){ .at = first, .end = first + bytes };
    return in->overrun ? 0 : type;
}

/* Stands for any declared kind that is not in this release's table. Its values are the kind's number, and a text that
 * holds the record's own values, for lapse_get_declared_values(). Its only flag is LAPSE_TIMED. */
enum { LAPSE_UNKNOWN_KIND = 0 };

/* A short form, or a shorter spelling, comes out as the kind that it stands for, and a float as a double. */
struct lapse_record {
    uint16_t kind; /* an `enum lapse_record_kind`, or LAPSE_UNKNOWN_KIND */
    uint8_t flags;
    uint8_t count; /* of its values */
    uint64_t ticks;
    struct lapse_wire_value values[LAPSE_MAX_RECORD_VALUES];
};

static inline bool lapse_kind_is_known(uint64_t kind)
{
    return kind < LAPSE_RECORD_KIND_END && lapse_layouts[kind].meaning;
}

/* Takes the next record of an event block. Returns false at the end, or at bytes that are no record. */
bool lapse_get_record(struct lapse_cursor *in, struct lapse_record *record);

/* Reads the values of a declared record from `bytes`, which is a text, into one of `values` for each of `types`. Those
 * missing from the end are 0 or empty, and any bytes after the last are ignored. Returns false if a value is cut. */
bool lapse_get_declared_values(struct lapse_wire_value bytes, const char *types, struct lapse_wire_value *values);

#endif
