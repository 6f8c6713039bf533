/* A tight loop makes runs, and format/decode.h takes whatever that loop stops at. */
#include "tool/read/native/decode/batch.h"

/* On one record. Far more than the limit on fields allows, but it bounds a batch. */
enum { MOST_ATTRIBUTES = 1 << 16 };

/* Takes a coded begin, or a coded end of the innermost scope, and gives it as `dt << 32 | label id`, with NO_ID for an
 * end. Returns what follows it, or NULL at anything else. */
static inline const uint8_t *get_coded_edge(const uint8_t *at, const uint8_t *end, uint64_t *edge)
{
    bool is_begin = *at == LAPSE_RECORD_BEGIN << 2;
    if (!is_begin && *at != LAPSE_RECORD_END << 2)
        return NULL;
    struct lapse_cursor in = { .at = at + 1, .end = end };
    uint64_t dt = lapse_get_number(&in);
    uint64_t value = lapse_get_number(&in);
    *edge = dt << 32 | (is_begin ? value : NO_ID);
    return in.overrun || dt >> 32 || value >= (is_begin ? NO_ID : 1) ? NULL : in.at;
}

static inline bool find_label(const uint32_t *labels, uint32_t count, uint32_t id, uint32_t *label)
{
    return id < count && (*label = labels[id]) != NO_ID;
}

static inline void count_begin(struct run_depths *depths)
{
    if (__builtin_expect_with_probability(++depths->last > depths->most, 1, 0))
        depths->most = depths->last;
}

static inline void count_end(struct run_depths *depths)
{
    if (__builtin_expect_with_probability(--depths->last < depths->least, 1, 0))
        depths->least = depths->last;
}

/* Writes the run that `in` is at, if there is one, and returns what follows it. */
static LAPSE_NOINLINE uint8_t *decode_run(const struct stream *stream, struct lapse_cursor *in, uint8_t *out,
                                          const uint8_t *full)
{
    const struct timebase *timebase = &stream->timebase;
    const uint32_t *labels = stream->labels;
    const uint32_t label_count = stream->label_count;
    const uint8_t *at = in->at;
    uint64_t ticks = in->ticks - timebase->first_ticks;
    const int64_t base_ns = timebase_length_ns(timebase, ticks);
    const uint64_t last_ticks = MIN(timebase->last_ticks - timebase->first_ticks, ticks + timebase->ticks_in_32_bits);
    struct scope_run *run = (struct scope_run *)out;
    struct scope_edge *edge = run->edges;
    /* An edge takes at least 2 bytes and is read as 4, so this one bound covers the input and the output. */
    ptrdiff_t reach = MIN(in->end - at - 3, (full - (uint8_t *)edge) / (ptrdiff_t)sizeof *edge * 2);
    struct run_depths depths = { 0 };
    for (const uint8_t *stop = at + MAX(reach, 0); at < stop; edge++) {
        uint32_t word;
        memcpy(&word, at, sizeof word);
        uint64_t next_ticks = ticks + ((uint16_t)word >> 2);
        uint32_t label = NO_ID;
        uint64_t coded;
        const uint8_t *next;
        if ((word & 3) == LAPSE_SHORT_END && LAPSE_LIKELY(next_ticks <= last_ticks)) {
            count_end(&depths);
            at += 2;
        } else if (LAPSE_LIKELY((word & 3) == LAPSE_SHORT_BEGIN && next_ticks <= last_ticks &&
                                find_label(labels, label_count, word >> 16, &label))) {
            count_begin(&depths);
            at += 4;
        } else if ((next = get_coded_edge(at, in->end, &coded)) && (next_ticks = ticks + (coded >> 32)) <= last_ticks &&
                   ((uint32_t)coded == NO_ID || find_label(labels, label_count, (uint32_t)coded, &label))) {
            if (label == NO_ID)
                count_end(&depths);
            else
                count_begin(&depths);
            at = next;
        } else {
            break;
        }
        ticks = next_ticks;
        edge->offset_ns = (uint32_t)(timebase_length_ns(timebase, ticks) - base_ns);
        edge->label = label;
    }
    if (edge == run->edges)
        return out;
    in->at = at;
    in->ticks = timebase->first_ticks + ticks;
    *run = (struct scope_run){ BATCH_SCOPE_RUN, (uint32_t)(edge - run->edges), in->ticks, timebase->first_ns + base_ns,
                               depths };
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
