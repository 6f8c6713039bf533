/* Splits the content of an event block into records, without giving them any meaning. */
#ifndef LAPSE_READ_NATIVE_RECORD_H
#define LAPSE_READ_NATIVE_RECORD_H

#include "format/decode.h"

#include <lapse/base.h>

/* A short form comes out as its long one. */
struct record {
    enum lapse_record_kind code;
    uint64_t dt;
    uint64_t numbers[4]; /* those after `dt`, in order. A signed one is cast */
    double reals[2];
    const char *text; /* not terminated */
    size_t text_bytes;
    enum lapse_wire_type type; /* of a field, whose value is in numbers[1], reals[0] or the text */
};

/* Returns false at the end, or at bytes that are no record. */
bool record_next(struct lapse_cursor *in, struct record *record);

static inline uint64_t record_lock_step(const struct record *record)
{
    return record->numbers[2] & ~(uint64_t)LAPSE_STEP_EXCUSED;
}

static inline bool code_is_timed(unsigned code)
{
    return code < LAPSE_RECORD_NAME;
}

static inline bool code_is_attribute(unsigned code)
{
    return code >= LAPSE_RECORD_NAME && code < LAPSE_RECORD_CHECKPOINT;
}

static inline bool code_is_restated(unsigned code)
{
    return code > LAPSE_RECORD_CHECKPOINT;
}

#endif
