/* Decodes one event block by itself, into a batch of items. It changes nothing else, so any thread may do it.
 *
 * Most of a trace is begins and ends that have no attributes and nest. A stretch of those becomes one item, a *run*,
 * with its times and labels already the model's, which passes to the walk without being copied. Every other item is a
 * `struct lapse_record`, cut short after its last value. Attributes are in the same batch as the record that they
 * describe. A block that doesn't fit in one batch is decoded in several. */
#ifndef LAPSE_READ_NATIVE_DECODE_BATCH_H
#define LAPSE_READ_NATIVE_DECODE_BATCH_H

#include "tool/read/event.h"
#include "tool/read/native/catalog/catalog.h"

enum { BATCH_SCOPE_RUN = UINT16_MAX };

/* The depth of the stack during a run, counted from that before it. */
struct run_depths {
    int32_t last;
    int32_t least;
    int32_t most;
};

struct scope_run {
    uint16_t kind; /* BATCH_SCOPE_RUN, where a record has its kind */
    uint32_t count;
    uint64_t last_ticks;
    int64_t base_ns;
    struct run_depths depths;
    _Alignas(uint64_t) struct scope_edge edges[];
};

/* What follows a batch's last item. */
enum batch_ending { BATCH_BLOCK_GOES_ON, BATCH_BLOCK_ENDS, BATCH_MALFORMED, BATCH_TEXT_TOO_LONG };

struct batch {
    const struct stream *stream;
    struct buffer content;  /* the block's. The items' texts point into it */
    struct lapse_cursor in; /* what is left to decode */
    struct buffer items;
    const uint8_t *at; /* the next item for the reader of the batch */
    const uint8_t *end;
    enum batch_ending ending;
};

/* Decodes the first items of `content`, as many as fit in `items`, counting time from `first_ticks`. */
void batch_decode_first(struct batch *batch, uint64_t first_ticks);
/* Replaces the items with those that follow. */
void batch_decode_more(struct batch *batch);

/* A new batch of just the size for the items that are left, of a block that has been decoded to its end. */
struct batch *batch_copy_rest(const struct batch *batch);
void batch_clear(struct batch *batch);

static inline bool item_is_run(const uint8_t *item)
{
    return *(const uint16_t *)item == BATCH_SCOPE_RUN;
}

static inline size_t item_bytes(const uint8_t *item)
{
    return item_is_run(item)
               ? sizeof(struct scope_run) + ((const struct scope_run *)item)->count * sizeof(struct scope_edge)
               : offsetof(struct lapse_record, values) +
                     ((const struct lapse_record *)item)->count * sizeof(struct lapse_wire_value);
}

/* The record that `item` is, or that it is an attribute of. */
static inline const struct lapse_record *item_past_attributes(const uint8_t *item)
{
    while (((const struct lapse_record *)item)->flags & LAPSE_ATTRIBUTE)
        item += item_bytes(item);
    return (const struct lapse_record *)item;
}

#endif
