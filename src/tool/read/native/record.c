/* The layout of each record. */
#include "tool/read/native/record.h"

#include <string.h>

/* A letter for each value after `dt`: a number, a signed one, a double, a text, a 32-bit word or a typed value. */
static const char layouts[64][6] = {
    [LAPSE_RECORD_BEGIN] = "u",
    [LAPSE_RECORD_END] = "u",
    [LAPSE_RECORD_ABANDON] = "u",
    [LAPSE_RECORD_AMEND] = "u",
    [LAPSE_RECORD_MARK] = "u",
    [LAPSE_RECORD_SET] = "ud",
    [LAPSE_RECORD_ADD] = "ud",
    [LAPSE_RECORD_RANGE_START] = "uu",
    [LAPSE_RECORD_RANGE_END] = "u",
    [LAPSE_RECORD_INTERVAL] = "uusu",
    [LAPSE_RECORD_SPAN_NEW] = "uuu",
    [LAPSE_RECORD_SPAN_AMEND] = "u",
    [LAPSE_RECORD_SPAN_ENTER] = "uu",
    [LAPSE_RECORD_SPAN_CLOSE] = "u",
    [LAPSE_RECORD_LOCK] = "uuu",
    [LAPSE_RECORD_RESOURCE] = "uuuu",
    [LAPSE_RECORD_THREAD] = "uut",
    [LAPSE_RECORD_THREAD_NAME] = "ut",
    [LAPSE_RECORD_MISTAKE] = "uu",
    [LAPSE_RECORD_STALL] = "u",
    [LAPSE_RECORD_THREAD_END] = "",
    [LAPSE_RECORD_SET_WHOLE] = "us",
    [LAPSE_RECORD_ADD_WHOLE] = "us",
    [LAPSE_RECORD_NEAR_RANGE_START] = "us",
    [LAPSE_RECORD_NEAR_RANGE_END] = "s",
    [LAPSE_RECORD_NEAR_SPAN_NEW] = "uss",
    [LAPSE_RECORD_NEAR_SPAN_ENTER] = "us",
    [LAPSE_RECORD_NEAR_SPAN_CLOSE] = "s",
    [LAPSE_RECORD_CARRY] = "ud",
    [LAPSE_RECORD_OPEN_IDS] = "ut",
    [LAPSE_RECORD_NAME] = "t",
    [LAPSE_RECORD_CATEGORY] = "u",
    [LAPSE_RECORD_COLOR] = "w",
    [LAPSE_RECORD_FIELD] = "uv",
    [LAPSE_RECORD_CHECKPOINT] = "uu",
    [LAPSE_RECORD_OPEN_SCOPE] = "uuu",
    [LAPSE_RECORD_OPEN_RANGE] = "uuu",
    [LAPSE_RECORD_OPEN_SPAN] = "uuuu",
    [LAPSE_RECORD_COUNTER] = "uuudd",
};

static const char value_layouts[] = {
    [LAPSE_WIRE_I64] = 's', [LAPSE_WIRE_U64] = 'u', [LAPSE_WIRE_F64] = 'd',  [LAPSE_WIRE_I32] = 's',
    [LAPSE_WIRE_U32] = 'u', [LAPSE_WIRE_F32] = 'f', [LAPSE_WIRE_BOOL] = 'u', [LAPSE_WIRE_STRING] = 't',
};

static inline void get_fixed(struct lapse_cursor *in, void *value, size_t count)
{
    const uint8_t *bytes = lapse_get_bytes(in, count);
    if (bytes)
        memcpy(value, bytes, count);
}

static bool get_short(struct lapse_cursor *in, struct record *record)
{
    unsigned form = *in->at & 3;
    uint32_t word = 0;
    if (form == LAPSE_SHORT_END)
        get_fixed(in, &word, 2);
    else
        get_fixed(in, &word, 4);
    record->numbers[0] = word >> 16;
    if (form == LAPSE_SHORT_SET) {
        record->code = (word & 7) == LAPSE_SHORT_SET ? LAPSE_RECORD_SET : LAPSE_RECORD_ADD;
        record->dt = (uint16_t)word >> 3;
        get_fixed(in, &record->reals[0], sizeof(double));
    } else {
        record->code = form == LAPSE_SHORT_END ? LAPSE_RECORD_END : LAPSE_RECORD_BEGIN;
        record->dt = (uint16_t)word >> 2;
    }
    return !in->overrun;
}

/* Returns the letter of the value that follows, or 0. */
static char get_type(struct lapse_cursor *in, struct record *record)
{
    uint8_t type = 0;
    get_fixed(in, &type, 1);
    record->type = type;
    return value_layouts[type < sizeof value_layouts ? type : 0];
}

static bool get_values(struct lapse_cursor *in, const char *layout, struct record *record)
{
    uint64_t *number = record->numbers;
    double *real = record->reals;
    for (; *layout; layout++) {
        int letter = *layout == 'v' ? get_type(in, record) : *layout;
        if (letter == 'u') {
            *number++ = lapse_get_number(in);
        } else if (letter == 's') {
            *number++ = (uint64_t)lapse_get_signed(in);
        } else if (letter == 'd') {
            get_fixed(in, real++, sizeof(double));
        } else if (letter == 't') {
            record->text = lapse_get_text(in, &record->text_bytes);
        } else if (letter == 'w') {
            *number = 0;
            get_fixed(in, number++, sizeof(uint32_t));
        } else if (letter == 'f') {
            float narrow = 0;
            get_fixed(in, &narrow, sizeof narrow);
            *real++ = narrow;
        } else {
            return false;
        }
    }
    return !in->overrun;
}

/* Turns a record that saves space into the one that it stands for. */
static void expand(struct lapse_cursor *in, struct record *record)
{
    static const uint8_t plain[] = { LAPSE_RECORD_SET,       LAPSE_RECORD_ADD,      LAPSE_RECORD_RANGE_START,
                                     LAPSE_RECORD_RANGE_END, LAPSE_RECORD_SPAN_NEW, LAPSE_RECORD_SPAN_ENTER,
                                     LAPSE_RECORD_SPAN_CLOSE };
    unsigned code = record->code = plain[record->code - LAPSE_RECORD_SET_WHOLE];
    uint64_t *numbers = record->numbers;
    if (code == LAPSE_RECORD_SET || code == LAPSE_RECORD_ADD) {
        record->reals[0] = (double)(int64_t)numbers[1];
        return;
    }
    uint64_t *id = code == LAPSE_RECORD_RANGE_END || code == LAPSE_RECORD_SPAN_CLOSE ? &numbers[0] : &numbers[1];
    *id = in->near_id += *id;
    if (code == LAPSE_RECORD_SPAN_NEW && numbers[2])
        numbers[2] += *id;
}

bool record_next(struct lapse_cursor *in, struct record *record)
{
    if (in->at == in->end)
        return false;
    record->text_bytes = 0;
    if (*in->at & 3)
        return get_short(in, record);
    unsigned code = *in->at++ >> 2;
    if (!layouts[code][0] && code != LAPSE_RECORD_THREAD_END)
        return false;
    record->code = code;
    record->dt = code_is_timed(code) ? lapse_get_number(in) : 0;
    if (!get_values(in, layouts[code], record))
        return false;
    if (code >= LAPSE_RECORD_SET_WHOLE && code <= LAPSE_RECORD_NEAR_SPAN_CLOSE)
        expand(in, record);
    return true;
}
