/* A tight loop makes runs, and format/decode.h takes whatever that loop stops at. */
#include "tool/read/native/decode/batch.h"

/* On one record. Far more than the limit on fields allows, but it bounds a batch. */
enum { MOST_ATTRIBUTES = 1 << 16 };

/* Takes a begin or an end of the innermost scope, in its short or its coded form, with the id of a begin's label.
 * At anything else it returns false, and leaves `in` anywhere. */
LAPSE_INLINE bool get_edge(struct lapse_cursor *in, uint64_t *dt, uint64_t *id, bool *is_begin)
{
    uint32_t word;
    memcpy(&word, in->at, sizeof word);
    *dt = (uint16_t)word >> 2;
    if ((word & 3) == LAPSE_SHORT_BEGIN) {
        *is_begin = true;
        *id = word >> 16;
        in->at += 4;
    } else if (LAPSE_LIKELY((word & 3) == LAPSE_SHORT_END)) {
        *is_begin = false;
        in->at += 2;
    } else {
        *is_begin = *in->at == LAPSE_RECORD_BEGIN << 2;
        if (*in->at++ != LAPSE_RECORD_END << 2 && !*is_begin)
            return false;
        *dt = lapse_get_number(in);
        *id = lapse_get_number(in);
        return !in->overrun && (*is_begin || *id == 0);
    }
    return true;
}

/* Writes the run that `shared` is at, if there is one, and returns what follows it. */
static uint8_t *decode_run(const struct stream *stream, struct lapse_cursor *shared, uint8_t *out, const uint8_t *full)
{
    /* Copies, which can stay in registers. */
    const struct timebase timebase = stream->timebase;
    const uint32_t *labels = stream->labels;
    const uint32_t label_count = stream->label_count;
    struct lapse_cursor in = { .at = shared->at, .end = shared->end };
    const uint8_t *at = in.at;
    uint64_t ticks = shared->ticks - timebase.first_ticks;

    const int64_t base_ns = timebase_length_ns(&timebase, ticks);
    const uint64_t last_ticks = MIN(timebase.last_ticks - timebase.first_ticks, ticks + timebase.ticks_in_32_bits);
    struct scope_run *run = (struct scope_run *)out;
    struct scope_edge *edge = run->edges;
    while ((const uint8_t *)edge < full && in.end - at >= 4) {
        uint64_t dt;
        uint64_t id = 0;
        bool is_begin;
        uint32_t label = NO_ID;
        if (LAPSE_UNLIKELY(!get_edge(&in, &dt, &id, &is_begin) || dt > last_ticks - ticks))
            break;
        if (is_begin && LAPSE_UNLIKELY(id >= label_count || (label = labels[id]) == NO_ID))
            break;
        at = in.at;
        ticks += dt;
        *edge++ = (struct scope_edge){ (uint32_t)(timebase_length_ns(&timebase, ticks) - base_ns), label };
    }
    if (edge == run->edges)
        return out;
    shared->at = at;
    shared->ticks = timebase.first_ticks + ticks;
    *run = (struct scope_run){ BATCH_SCOPE_RUN, (uint32_t)(edge - run->edges), shared->ticks,
                               timebase.first_ns + base_ns };
    return (uint8_t *)edge;
}

static bool may_be_an_edge(uint8_t first)
{
    return (first + 1) & 2 || first == LAPSE_RECORD_BEGIN << 2 || first == LAPSE_RECORD_END << 2;
}

static bool has_too_long_a_text(const struct lapse_record *record)
{
    for (size_t i = 0; i < record->count && record->kind != LAPSE_UNKNOWN_KIND; i++)
        if (record->values[i].text && record->values[i].number > LAPSE_MAX_TEXT_BYTES)
            return true;
    return false;
}

static enum batch_ending decode_items(struct batch *batch)
{
    struct lapse_cursor in = batch->in;
    uint8_t *out = batch->items.bytes;
    const uint8_t *full = out + batch->items.length - sizeof(struct lapse_record);
    batch->at = out;
    for (size_t attributes = 0;;) {
        if (!attributes) {
            if (in.at < in.end && may_be_an_edge(*in.at))
                out = decode_run(batch->stream, &in, out, full);
            batch->in = in;
            batch->end = out;
            if (in.at == in.end)
                return BATCH_BLOCK_ENDS;
        }
        if (out >= full)
            return BATCH_BLOCK_GOES_ON;
        struct lapse_record *record = (struct lapse_record *)out;
        const uint8_t *start = in.at;
        if (!lapse_get_record(&in, record) || in.ticks > batch->stream->timebase.last_ticks ||
            attributes > MOST_ATTRIBUTES)
            return BATCH_MALFORMED;
        if (in.at - start > LAPSE_MAX_TEXT_BYTES && has_too_long_a_text(record))
            return BATCH_TEXT_TOO_LONG;
        attributes = record->flags & LAPSE_ATTRIBUTE ? attributes + 1 : 0;
        out += item_bytes(out);
    }
}

void batch_decode_more(struct batch *batch)
{
    LAPSE_ASSERT(batch->items.length > 2 * sizeof(struct lapse_record));
    /* One record's attributes may need more room than there is. */
    while ((batch->ending = decode_items(batch)) == BATCH_BLOCK_GOES_ON && batch->at == batch->end)
        buffer_reset(&batch->items, 2 * batch->items.length);
}

void batch_decode_first(struct batch *batch, uint64_t first_ticks)
{
    const struct timebase *timebase = &batch->stream->timebase;
    batch->in = buffer_cursor(&batch->content);
    batch->in.ticks = CLAMP(first_ticks, timebase->first_ticks, timebase->last_ticks);
    batch_decode_more(batch);
}

struct batch *batch_copy_rest(const struct batch *batch)
{
    LAPSE_ASSERT(batch->ending != BATCH_BLOCK_GOES_ON);
    struct batch *rest = g_new(struct batch, 1);
    *rest = (struct batch){ .stream = batch->stream, .ending = batch->ending };
    size_t bytes = (size_t)(batch->end - batch->at);
    rest->at = memcpy(buffer_reset(&rest->items, bytes + sizeof(struct lapse_record)), batch->at, bytes);
    rest->end = rest->at + bytes;
    /* Texts lie in the content in order, so all that is needed of it starts at the first of them. */
    const char *first = NULL;
    for (uint8_t *item = rest->items.bytes; item < rest->end; item += item_bytes(item)) {
        struct lapse_record *record = (struct lapse_record *)item;
        for (size_t i = 0; !item_is_run(item) && i < record->count; i++) {
            struct lapse_wire_value *value = &record->values[i];
            if (!value->text)
                continue;
            if (!first && value->number) {
                first = value->text;
                size_t kept = (size_t)((const char *)batch->in.end - first);
                memcpy(buffer_reset(&rest->content, kept), first, kept);
            }
            value->text = value->number ? (const char *)rest->content.bytes + (value->text - first) : "";
        }
    }
    return rest;
}

void batch_clear(struct batch *batch)
{
    buffer_clear(&batch->content);
    buffer_clear(&batch->items);
}
