/* The user's buffer, which is at all times a readable trace: a status block, then slots of one block each.
 * The slots are a ring for events. Definitions take the next slot when they need one, and are never overwritten. */
#ifndef LAPSE_EMBEDDED_BUFFER_H
#define LAPSE_EMBEDDED_BUFFER_H

#include "format/encode.h"
#include "runtime/embedded/recorder.h"

enum { LAPSE_STATUS_BLOCK_BYTES = sizeof(struct lapse_block) + sizeof(struct lapse_status) };

/* A checkpoint copies from the block before it, so at least two slots are left for events. */
enum { LAPSE_MIN_EVENT_SLOTS = 2 };

void lapse_buffer_open(void);

/* Starts an entry of at most `bytes`, which must fit an empty block: write its values, then close it. Returns false
 * if definitions have taken all the slots that they may. */
bool lapse_buffer_open_entry(enum lapse_entry_type type, size_t bytes);
void lapse_buffer_close_entry(void);

/* These write to the entry that is open, or else to `events`. */
void lapse_buffer_put_number(uint64_t number);
void lapse_buffer_put_word(uint32_t number); /* the same, with a shorter call on a 32-bit processor */
void lapse_buffer_put_bytes(const void *bytes, size_t count);
void lapse_buffer_put_text(const char *text, size_t bytes);
void lapse_buffer_put_code(enum lapse_record_kind kind);

/* lapse_put_record() would bring the whole table of kinds, or a copy of each value's encoder at each call, and the
 * core-only tier has room for neither. The rest of this section reads the table at compile time instead, and leaves one
 * call of the above for each value. `kind` is a constant: a coded kind whose values are unsigned, doubles or texts. */

LAPSE_INLINE void lapse_buffer_put_values(const char *types, const struct lapse_wire_value *values, size_t count)
{
#pragma GCC unroll 12
    for (size_t i = 0; i < count; i++) {
        struct lapse_wire_value value = values[i];
        bool is_word = __builtin_constant_p(value.number >> 32) && !(value.number >> 32);
        if (types[i] == LAPSE_LETTER_TEXT)
            lapse_buffer_put_text(value.text, (size_t)value.number);
        else if (types[i] == LAPSE_LETTER_DOUBLE)
            lapse_buffer_put_bytes(&(double){ value.real }, sizeof(double));
        else if (is_word)
            lapse_buffer_put_word((uint32_t)value.number);
        else
            lapse_buffer_put_number(value.number);
    }
}

LAPSE_INLINE void lapse_buffer_put_record(enum lapse_record_kind kind, uint64_t dt,
                                          const struct lapse_wire_value *values, size_t count)
{
    lapse_buffer_put_code(kind);
    if (lapse_kind_has(kind, LAPSE_TIMED))
        lapse_buffer_put_values("u", LAPSE_WIRE_VALUES(lapse_wire_number(dt)));
    lapse_buffer_put_values(lapse_layouts[kind].types, values, count);
}

#define LAPSE_BUFFER_PUT(kind, dt, ...) lapse_buffer_put_record(kind, dt, LAPSE_WIRE_VALUES(__VA_ARGS__))

/* The values after the first, for a record that lapse_lane_record() has begun. */
#define LAPSE_BUFFER_PUT_REST(kind, ...) \
    lapse_buffer_put_values(lapse_layouts[kind].types + 1, LAPSE_WIRE_VALUES(__VA_ARGS__))

LAPSE_INLINE size_t lapse_buffer_number_bytes(uint64_t number)
{
    return (size_t)(70 - __builtin_clzll(number | 1)) / 7;
}

LAPSE_INLINE size_t lapse_buffer_most_bytes(enum lapse_record_kind kind, uint64_t dt, const uint64_t *largest,
                                            size_t count)
{
    size_t bytes = 1 + (lapse_kind_has(kind, LAPSE_TIMED) ? lapse_buffer_number_bytes(dt) : 0);
#pragma GCC unroll 12
    for (size_t i = 0; i < count; i++)
        bytes += lapse_buffer_number_bytes(largest[i]);
    return bytes;
}

/* The most that a record takes, apart from the content of its texts, given the largest of each number or length. A
 * value of a fixed size counts as the largest number of that size. */
#define LAPSE_MOST_BYTES(kind, dt, ...)                                                 \
    lapse_buffer_most_bytes(LAPSE_RECORD_##kind, dt, (const uint64_t[]){ __VA_ARGS__ }, \
                            LAPSE_COUNT(((const uint64_t[]){ __VA_ARGS__ })))

/* Makes `events` an empty live block that follows the current one, which stays intact until the next call. */
void lapse_buffer_take_events(void);

/* Seals `events`, and gives it to the port after whatever else the reader needs. */
void lapse_buffer_send_events(void);

/* Gives the port every definition again. */
void lapse_buffer_send_definitions(void);

/* Makes what has been written, and the count of what has been dropped, visible in a dump. */
void lapse_buffer_commit(void);

#endif
