/* The columns codec, which docs/format.md specifies. */
#define ZSTD_STATIC_LINKING_ONLY /* for the number of one parameter; a library that lacks it just packs less well */
#include "tool/read/native/storage/columns.h"

#include "format/encode.h"

#include <string.h>

enum column { HEADS, TICKS, LABELS, REALS, LONG_TICKS, TAILS, COLUMNS };

static inline bool code_has_dt(unsigned code)
{
    return code == LAPSE_DECLARED_CODE || (lapse_kind_is_known(code) && lapse_kind_has(code, LAPSE_TIMED));
}

/* The bits of a head that give a short record's form; the others are the top bits of its `dt`. */
static inline unsigned form_bits(unsigned head)
{
    return (head & 3) == LAPSE_SHORT_SET ? 3 : 2;
}

static inline uint8_t head_of(uint16_t word, unsigned bits)
{
    unsigned form = (1U << bits) - 1;
    return (uint8_t)((word & form) | (word >> 8 & ~form));
}

static inline uint16_t word_of(unsigned head, unsigned ticks, unsigned bits)
{
    unsigned form = (1U << bits) - 1;
    return (uint16_t)((head & form) | ticks << bits | (head & ~form) << 8);
}

/* Moves short begins and ends into their columns, and returns the first byte of anything else. */
static const uint8_t *split_scopes(const uint8_t *at, const uint8_t *end, uint8_t *out[COLUMNS])
{
    uint8_t *heads = out[HEADS];
    uint8_t *ticks = out[TICKS];
    uint8_t *labels = out[LABELS];
    while (end - at >= 4) {
        uint16_t word;
        memcpy(&word, at, 2);
        if ((word & 3) == LAPSE_SHORT_BEGIN) {
            labels = lapse_put_bytes(labels, at + 2, 2);
            at += 4;
        } else if ((word & 3) == LAPSE_SHORT_END) {
            at += 2;
        } else {
            break;
        }
        *heads++ = head_of(word, 2);
        *ticks++ = (uint8_t)(word >> 2);
    }
    out[HEADS] = heads;
    out[TICKS] = ticks;
    out[LABELS] = labels;
    return at;
}

static void split_record(const uint8_t *at, const uint8_t *end, uint8_t *out[COLUMNS])
{
    if (*at & 3) {
        uint16_t word;
        memcpy(&word, at, 2);
        *out[HEADS]++ = head_of(word, form_bits(word));
        *out[TICKS]++ = (uint8_t)(word >> form_bits(word));
        if (end - at > 2)
            out[LABELS] = lapse_put_bytes(out[LABELS], at + 2, 2);
        if (end - at > 4)
            out[REALS] = lapse_put_bytes(out[REALS], at + 4, sizeof(double));
        return;
    }
    *out[HEADS]++ = *at;
    for (bool more = code_has_dt(*at++ >> 2); more; more = *at++ & 0x80)
        *out[LONG_TICKS]++ = *at;
    out[TAILS] = lapse_put_text(out[TAILS], (const char *)at, (size_t)(end - at));
}

/* Matches among timestamps are accidents that cost time and space, so those columns get only a Huffman code. */
static void tune(ZSTD_CCtx *zstd, enum column column)
{
    ZSTD_CCtx_reset(zstd, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, 1);
    if ((column == TICKS || column == LONG_TICKS) &&
        !ZSTD_isError(ZSTD_CCtx_setParameter(zstd, ZSTD_c_literalCompressionMode, 1)))
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_targetLength, ZSTD_TARGETLENGTH_MAX);
}

bool columns_encode(ZSTD_CCtx *zstd, const struct buffer *content, struct buffer *scratch, struct buffer *stored)
{
    /* No column is longer than the content, but for the tails: each gains a length as it loses its code. */
    const size_t stride = content->length + 1;
    uint8_t *first = buffer_reset(scratch, (COLUMNS + 1) * stride);
    uint8_t *out[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++)
        out[i] = first + i * stride;

    struct lapse_cursor in = buffer_cursor(content);
    while ((in.at = split_scopes(in.at, in.end, out)) < in.end) {
        const uint8_t *start = in.at;
        struct lapse_record record;
        if (!lapse_get_record(&in, &record))
            return false;
        split_record(start, in.at, out);
    }

    size_t room = ZSTD_compressBound(2 * stride) + COLUMNS * ZSTD_compressBound(0);
    size_t used = 0;
    buffer_reset(stored, room);
    for (size_t i = 0; i < COLUMNS; i++) {
        const uint8_t *column = first + i * stride;
        tune(zstd, i);
        size_t put = ZSTD_compress2(zstd, stored->bytes + used, room - used, column, (size_t)(out[i] - column));
        if (ZSTD_isError(put))
            return false;
        used += put;
    }
    stored->length = used;
    return true;
}

static bool expand_columns(ZSTD_DCtx *zstd, const struct buffer *stored, struct buffer *scratch,
                           struct lapse_cursor in[COLUMNS])
{
    size_t read = 0;
    size_t used = 0;
    for (size_t i = 0; i < COLUMNS; i++) {
        size_t frame = ZSTD_findFrameCompressedSize(stored->bytes + read, stored->length - read);
        if (ZSTD_isError(frame))
            return false;
        uint8_t *column = scratch->bytes + used;
        size_t got = ZSTD_decompressDCtx(zstd, column, scratch->length - used, stored->bytes + read, frame);
        if (ZSTD_isError(got))
            return false;
        in[i] = (struct lapse_cursor){ .at = column, .end = column + got };
        read += frame;
        used += got;
    }
    return read == stored->length;
}

static inline size_t left(const struct lapse_cursor *in)
{
    return (size_t)(in->end - in->at);
}

/* The reverse of split_scopes(). It stops early rather than check each record's bounds. */
static uint8_t *join_scopes(struct lapse_cursor in[COLUMNS], uint8_t *out, const uint8_t *end)
{
    const uint8_t *heads = in[HEADS].at;
    const uint8_t *ticks = in[TICKS].at;
    const uint8_t *labels = in[LABELS].at;
    size_t count = MIN(left(&in[HEADS]), left(&in[TICKS]));
    count = MIN(count, MIN(left(&in[LABELS]) / 2, (size_t)(end - out) / 4));
    size_t i = 0;
#pragma GCC unroll 4
    for (; i < count; i++) {
        size_t head = heads[i];
        if (!((head + 1) & 2))
            break;
        /* As word_of(): the head goes to both bytes, and the mask keeps its part of each. */
        uint16_t word = (uint16_t)((head * 0x101 & 0xFC03) + ticks[i] * 4U);
        memcpy(out, &word, 2);
        memcpy(out + 2, labels, 2);
        labels += head & LAPSE_SHORT_BEGIN;
        out += 2 + (head & LAPSE_SHORT_BEGIN);
    }
    in[HEADS].at += i;
    in[TICKS].at += i;
    in[LABELS].at = labels;
    return out;
}

/* Returns NULL if `out` is NULL, or if either side lacks the bytes. */
static inline uint8_t *take(struct lapse_cursor *in, uint64_t count, uint8_t *out, const uint8_t *end)
{
    const uint8_t *bytes = lapse_get_bytes(in, count);
    return out && !in->overrun && count <= (size_t)(end - out) ? lapse_put_bytes(out, bytes, count) : NULL;
}

static uint8_t *join_record(struct lapse_cursor in[COLUMNS], uint8_t *out, const uint8_t *end)
{
    unsigned head = *in[HEADS].at++;
    if (end - out < 2)
        return NULL;
    if (head & 3) {
        if (!left(&in[TICKS]))
            return NULL;
        uint16_t word = word_of(head, *in[TICKS].at++, form_bits(head));
        out = lapse_put_bytes(out, &word, 2);
        if ((head & 3) != LAPSE_SHORT_END)
            out = take(&in[LABELS], 2, out, end);
        return (head & 3) == LAPSE_SHORT_SET ? take(&in[REALS], sizeof(double), out, end) : out;
    }
    *out++ = (uint8_t)head;
    for (bool more = code_has_dt(head >> 2); more; more = out && out[-1] & 0x80)
        out = take(&in[LONG_TICKS], 1, out, end);
    return take(&in[TAILS], lapse_get_number(&in[TAILS]), out, end);
}

bool columns_decode(ZSTD_DCtx *zstd, const struct buffer *stored, struct buffer *scratch, struct buffer *content)
{
    struct lapse_cursor in[COLUMNS];
    buffer_reset(scratch, content->length + content->length / 2);
    if (!expand_columns(zstd, stored, scratch, in))
        return false;
    uint8_t *out = content->bytes;
    const uint8_t *end = out + content->length;
    while (out && left(&in[HEADS])) {
        if ((*in[HEADS].at + 1) & 2)
            out = join_scopes(in, out, end);
        if (left(&in[HEADS]))
            out = join_record(in, out, end);
    }
    return out == end;
}
