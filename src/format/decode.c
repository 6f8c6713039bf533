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

static bool get_declared(struct lapse_cursor *in, struct lapse_record *record)
{
    record->dt = lapse_get_number(in);
    record->kind = lapse_get_number(in);
    record->flags = LAPSE_TIMED;
    record->values[0] = get_value(in, LAPSE_LETTER_TEXT, 0);
    if (in->overrun || record->kind < LAPSE_FIRST_DECLARED)
        return false;
    if (!lapse_kind_is_known(record->kind))
        return true;
    record->flags = lapse_layouts[record->kind].flags;
    return lapse_get_declared_values(record->values[0], lapse_layouts[record->kind].types, record->values);
}

LAPSE_INLINE void set_kind(struct lapse_record *record, enum lapse_record_kind kind)
{
    record->kind = lapse_layouts[kind].meaning;
    record->flags = lapse_layouts[kind].flags;
}

LAPSE_INLINE bool get_coded(struct lapse_cursor *shared, struct lapse_record *record, enum lapse_record_kind kind,
                            const char *types, size_t count)
{
    struct lapse_cursor in = *shared; /* a copy, which can stay in registers */
    set_kind(record, kind);
    record->dt = lapse_kind_has(kind, LAPSE_TIMED) ? lapse_get_number(&in) : 0;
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
        set_kind(record, (word & 7) == LAPSE_SHORT_SET ? LAPSE_RECORD_SET : LAPSE_RECORD_ADD);
        record->dt = (uint16_t)word >> 3;
        record->values[1] = get_value(in, LAPSE_LETTER_DOUBLE, 0);
    } else {
        set_kind(record, form == LAPSE_SHORT_END ? LAPSE_RECORD_END : LAPSE_RECORD_BEGIN);
        record->dt = (uint16_t)word >> 2;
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
