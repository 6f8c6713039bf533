/* Loads blocks on a second thread before they are needed. Only one thread may call these. */
#ifndef LAPSE_READ_NATIVE_PREFETCH_H
#define LAPSE_READ_NATIVE_PREFETCH_H

#include "tool/read/native/load.h"

struct prefetcher *prefetcher_new(void);
void prefetcher_free(struct prefetcher *prefetcher);

/* Says that `block` will be taken. It may be ignored. */
void prefetcher_expect(struct prefetcher *prefetcher, const struct block *block);

/* As block_load(), whether or not the block was expected. */
enum load_result prefetcher_take(struct prefetcher *prefetcher, const struct block *block, struct buffer *content,
                                 GError **error);

#endif
