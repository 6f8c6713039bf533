/* Loads and decodes blocks on other cores before the join needs them. Only one thread may call these.
 *
 * It has a fixed number of large batches. A block that gets none is decoded by the caller, a small batch at a time, so
 * more lanes cost one block's content each, and more cores almost nothing. Which blocks get one depends only on the
 * order of these calls, so the items are the same with any number of threads. */
#ifndef LAPSE_READ_NATIVE_DECODE_READ_AHEAD_H
#define LAPSE_READ_NATIVE_DECODE_READ_AHEAD_H

#include "tool/read/native/decode/batch.h"

struct read_ahead *read_ahead_new(void);
void read_ahead_free(struct read_ahead *ahead);

/* Says that `block` will be taken. It may be ignored. */
void read_ahead_expect(struct read_ahead *ahead, const struct stream *stream, const struct block *block);

/* Lends the block's first batch, with time counted from its header, whether or not it was expected.
 * Returns NULL if the block is unsound, or with `error` set. */
struct batch *read_ahead_take(struct read_ahead *ahead, const struct stream *stream, const struct block *block,
                              GError **error);

/* Takes back a batch that it lent, or frees one from batch_copy_rest(). */
void read_ahead_give_back(struct read_ahead *ahead, struct batch *batch);

#endif
