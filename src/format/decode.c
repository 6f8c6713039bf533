/* Reads records. The table in format/records.h expands into straight code for each coded kind. */
#include "format/decode.h"

LAPSE_INLINE void get_fixed(struct lapse_cursor *in, void *value, size_t count)
{
    const uint8_t *bytes = lapse_get_bytes(in, count);
    if (bytes)
        __builtin_memcpy(value, bytes, count);
}

/* `before` is the record's previous value, on which a parent and a typed value depend. */
LAPSE_INLINE struct lapse_wire_value get_value(struct lapse_cursor *in, char letter, uint64_t before)
{
    struct lapse_wire_value value = { .number = 0 };
    uint32_t word = 0;
    float narrow = 0;
    size_t bytes;
    switch (letter == LAPSE_LETTER_TYPED ? lapse_letter_of_type(before) : letter) {
    case LAPSE_LETTER_UNSIGNED:
    case LAPSE_LETTER_LABEL:
        value.number = lapse_get_number(in);
        break;
    case LAPSE_LETTER_SIGNED:
        value.number = (uint64_t)lapse_get_signed(in);
        break;
    case LAPSE_LETTER_DOUBLE:
        get_fixed(in, &value.real, sizeof value.real);
        break;
    case LAPSE_LETTER_TEXT:
        value.text = lapse_get_text(in, &bytes);
        value.number = bytes;
        break;
    case LAPSE_LETTER_WORD:
        get_fixed(in, &word, sizeof word);
        value.number = word;
        break;
    case LAPSE_LETTER_FLOAT:
        get_fixed(in, &narrow, sizeof narrow);
        value.real = narrow;
        break;
    case LAPSE_LETTER_WHOLE:
        value.real = (double)lapse_get_signed(in);
        break;
    case LAPSE_LETTER_ID_STEP:
        value.number = in->near_id += (uint64_t)lapse_get_signed(in);
        break;
    case LAPSE_LETTER_PARENT:
        value.number = (uint64_t)lapse_get_signed(in);
        value.number += value.number ? before : 0;
        break;
    default:
        in->overrun = true;
    }
    return value;
}

bool lapse_get_declared_values(struct lapse_wire_value bytes, const char *types, struct lapse_wire_value *values)
{
    struct lapse_cursor in = { .at = (const uint8_t *)bytes.text, .end = (const uint8_t *)bytes.text + bytes.number };
    for (; *types; types++) {
        struct lapse_wire_value missing = { .number = 0, .text = *types == LAPSE_LETTER_TEXT ? "" : NULL };
        *values++ = in.at < in.end ? get_value(&in, *types, 0) : missing;
    }
    return !in.overrun;
}

LAPSE_INLINE void start_record(struct lapse_cursor *in, struct lapse_record *record, unsigned kind, uint64_t dt,
                               size_t count)
{
    if (__builtin_add_overflow(in->ticks, dt, &in->ticks))
        in->ticks = UINT64_MAX;
    record->kind = lapse_layouts[kind].meaning;
    record->flags = kind == LAPSE_UNKNOWN_KIND ? LAPSE_TIMED : lapse_layouts[kind].flags;
    record->count = (uint8_t)count;
    record->ticks = in->ticks;
}

static bool get_declared(struct lapse_cursor *in, struct lapse_record *record)
{
    start_record(in, record, LAPSE_UNKNOWN_KIND, lapse_get_number(in), 2);
    uint64_t kind = lapse_get_number(in);
    record->values[0] = (struct lapse_wire_value){ .number = kind };
    record->values[1] = get_value(in, LAPSE_LETTER_TEXT, 0);
    if (in->overrun || kind < LAPSE_FIRST_DECLARED)
        return false;
    if (!lapse_kind_is_known(kind))
        return true;
    start_record(in, record, (unsigned)kind, 0, __builtin_strlen(lapse_layouts[kind].types));
    return lapse_get_declared_values(record->values[1], lapse_layouts[kind].types, record->values);
}

LAPSE_INLINE bool get_coded(struct lapse_cursor *shared, struct lapse_record *record, enum lapse_record_kind kind,
                            const char *types, size_t count)
{
    struct lapse_cursor in = *shared; /* a copy, which can stay in registers */
    start_record(&in, record, kind, lapse_kind_has(kind, LAPSE_TIMED) ? lapse_get_number(&in) : 0, count);
#pragma GCC unroll 12
    for (size_t i = 0; i < count; i++)
        record->values[i] = get_value(&in, types[i], i ? record->values[i - 1].number : 0);
    *shared = in;
    return !in.overrun;
}

static bool get_short(struct lapse_cursor *in, struct lapse_record *record)
{
    unsigned form = *in->at & 3;
    uint32_t word = 0;
    if (form == LAPSE_SHORT_END)
        get_fixed(in, &word, sizeof(uint16_t));
    else
        get_fixed(in, &word, sizeof(uint32_t));
    record->values[0] = (struct lapse_wire_value){ .number = word >> 16 };
    if (form == LAPSE_SHORT_SET) {
        bool is_set = (word & 7) == LAPSE_SHORT_SET;
        start_record(in, record, is_set ? LAPSE_RECORD_SET : LAPSE_RECORD_ADD, (uint16_t)word >> 3, 2);
        record->values[1] = get_value(in, LAPSE_LETTER_DOUBLE, 0);
    } else {
        start_record(in, record, form == LAPSE_SHORT_END ? LAPSE_RECORD_END : LAPSE_RECORD_BEGIN, (uint16_t)word >> 2,
                     1);
    }
    return !in->overrun;
}

bool lapse_get_record(struct lapse_cursor *in, struct lapse_record *record)
{
    if (in->at == in->end)
        return false;
    if (*in->at & 3)
        return get_short(in, record);
    switch (*in->at++ >> 2) {
#define GET_CODED(name, number, meaning, flags, types, ...) \
    case number:                                            \
        return get_coded(in, record, LAPSE_RECORD_##name, types, sizeof(types) - 1);
        LAPSE_CODED_KINDS(GET_CODED)
    case LAPSE_DECLARED_CODE:
        return get_declared(in, record);
    default:
        return false;
    }
}
