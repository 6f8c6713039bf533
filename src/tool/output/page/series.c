/* Encodes the pieces of a timeline row, and joins short ones into runs. */
#include "tool/output/page/series.h"

#include "format/decode.h"
#include "format/encode.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum {
    HAS_FLAGS = 1,
    IS_RUN = 2,
    MAX_PIECE_BYTES = 128, /* without its fields */
};

/* Times can be anything in an imported trace, so differences wrap rather than overflow. */
static uint64_t between(int64_t from_ns, int64_t to_ns)
{
    return (uint64_t)to_ns - (uint64_t)from_ns;
}

static uint8_t *put_value(uint8_t *out, double value)
{
    if (fabs(value) < 0x1p50 && value == (double)(int64_t)value)
        return lapse_put_signed(out, (int64_t)value * 2);
    return lapse_put_bytes(lapse_put_signed(out, 1), &value, sizeof value);
}

static double get_value(struct lapse_cursor *in)
{
    int64_t twice = lapse_get_signed(in);
    double value = (double)twice / 2;
    const uint8_t *bytes = twice == 1 ? lapse_get_bytes(in, sizeof value) : NULL;
    if (bytes)
        memcpy(&value, bytes, sizeof value);
    return value;
}

static uint8_t *put_piece(uint8_t *out, const struct piece *piece, int64_t before_ns, bool is_counter)
{
    bool is_run = piece->events > 1;
    out = lapse_put_number(out, (uint64_t)piece->look << 2 | (is_run ? IS_RUN : 0) | (piece->flags ? HAS_FLAGS : 0));
    out = lapse_put_signed(out, (int64_t)between(before_ns, piece->start_ns));
    out = lapse_put_number(out, between(piece->start_ns, piece->end_ns));
    if (piece->flags)
        out = lapse_put_number(out, piece->flags);
    if (piece->flags & PIECE_FIELDS)
        out = lapse_put_text(out, (const char *)piece->fields, piece->field_bytes);
    if (is_run)
        out = lapse_put_number(lapse_put_number(out, piece->events), piece->busy_ns);
    else if (piece->flags & PIECE_PARTIAL)
        out = lapse_put_number(out, piece->busy_ns);
    if (is_counter)
        out = put_value(out, piece->last);
    if (is_counter && is_run)
        out = put_value(put_value(out, piece->lowest), piece->highest);
    return out;
}

/* Replaces `piece` with the one after it. */
static void get_piece(struct lapse_cursor *in, struct piece *piece, bool is_counter)
{
    uint64_t head = lapse_get_number(in);
    piece->look = (uint32_t)(head >> 2);
    piece->start_ns = (int64_t)((uint64_t)piece->end_ns + (uint64_t)lapse_get_signed(in));
    piece->busy_ns = lapse_get_number(in);
    piece->end_ns = (int64_t)((uint64_t)piece->start_ns + piece->busy_ns);
    piece->flags = head & HAS_FLAGS ? (uint32_t)lapse_get_number(in) : 0;
    piece->field_bytes = 0;
    if (piece->flags & PIECE_FIELDS)
        piece->fields = (const uint8_t *)lapse_get_text(in, &piece->field_bytes);
    piece->events = head & IS_RUN ? lapse_get_number(in) : 1;
    if (head & IS_RUN || piece->flags & PIECE_PARTIAL)
        piece->busy_ns = lapse_get_number(in);
    if (is_counter)
        piece->last = piece->lowest = piece->highest = get_value(in);
    if (is_counter && head & IS_RUN) {
        piece->lowest = get_value(in);
        piece->highest = get_value(in);
    }
}

/* Writes `piece` as the row's last, in place of whatever is there. */
static void write_tail(struct series *series, const struct piece *piece, struct grain *grain)
{
    size_t needed = series->tail_offset + MAX_PIECE_BYTES + piece->field_bytes;
    if (needed > series->capacity) {
        series->capacity = needed + series->capacity / 2;
        series->bytes = g_realloc(series->bytes, series->capacity);
    }
    uint8_t *end = put_piece(series->bytes + series->tail_offset, piece, series->before_tail_ns, series->is_counter);
    size_t size = (size_t)(end - series->bytes);
    grain->bytes = grain->bytes - series->size + size;
    series->size = size;
}

/* The piece is merged into the row's last one if the grain is greater than this. UINT64_MAX means never. */
static uint64_t joining_grain(const struct series *series, const struct piece *piece)
{
    const struct piece *tail = &series->tail;
    if (!series->pieces || (tail->flags | piece->flags) & PIECE_PINNED)
        return UINT64_MAX;
    return MIN(between(MIN(tail->start_ns, piece->start_ns), MAX(tail->end_ns, piece->end_ns)), INT64_MAX - 1);
}

/* A weighted Boyer-Moore majority vote, so that a run is drawn like the events that took most of its time. */
static void vote(struct series *series, const struct piece *piece)
{
    double weight = (double)piece->busy_ns + (double)piece->events;
    if (piece->look == series->tail.look) {
        series->tail_lead_ns += weight;
        return;
    }
    series->tail.flags |= PIECE_MIXED;
    if (weight > series->tail_lead_ns)
        series->tail.look = piece->look;
    series->tail_lead_ns = fabs(series->tail_lead_ns - weight);
}

bool series_absorb(struct series *series, const struct piece *piece, const struct grain *grain)
{
    if (!grain->ns || joining_grain(series, piece) >= (uint64_t)grain->ns)
        return false;
    struct piece *tail = &series->tail;
    tail->flags = (tail->flags | piece->flags) & PIECE_MIXED;
    tail->field_bytes = 0;
    tail->start_ns = MIN(tail->start_ns, piece->start_ns);
    tail->end_ns = MAX(tail->end_ns, piece->end_ns);
    tail->events += piece->events;
    tail->busy_ns += piece->busy_ns;
    if (series->is_counter) {
        tail->last = piece->last;
        tail->lowest = fmin(tail->lowest, piece->lowest);
        tail->highest = fmax(tail->highest, piece->highest);
    }
    vote(series, piece);
    series->tail_has_grown = true;
    return true;
}

void series_finish(struct series *series, struct grain *grain)
{
    if (series->tail_has_grown)
        write_tail(series, &series->tail, grain);
    series->tail_has_grown = false;
}

void series_append(struct series *series, const struct piece *piece, struct grain *grain)
{
    series_finish(series, grain);
    uint64_t joins_above = joining_grain(series, piece);
    series->tail_offset = series->size;
    series->before_tail_ns = series->tail.end_ns;
    write_tail(series, piece, grain);
    series->tail = *piece;
    series->tail_lead_ns = (double)piece->busy_ns + (double)piece->events;
    series->pieces++;
    if (joins_above != UINT64_MAX)
        grain->savings[64 - __builtin_clzll(joins_above | 1)] += series->size - series->tail_offset;
}

void series_coarsen(struct series *series, struct grain *grain)
{
    struct series old = *series;
    *series = (struct series){ .is_counter = old.is_counter };
    struct lapse_cursor in = { .at = old.bytes, .end = old.bytes + old.size };
    struct piece piece = { 0 };
    for (uint32_t i = 0; i < old.pieces; i++) {
        get_piece(&in, &piece, old.is_counter);
        if (grain->is_bare)
            piece.flags &= ~(uint32_t)(PIECE_FIELDS | PIECE_PINNED);
        if (!series_absorb(series, &piece, grain))
            series_append(series, &piece, grain);
    }
    series_clear(&old);
}

void series_clear(struct series *series)
{
    g_free(series->bytes);
}
