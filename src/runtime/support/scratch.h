/* Memory for the length of one call, to convert a text or decode a payload, without libc's allocator.
 *
 * Small requests are served from the stack. Larger ones share one block, which is borrowed from a pool of mappings.
 * Bare metal has only the stack. */
#ifndef LAPSE_SUPPORT_SCRATCH_H
#define LAPSE_SUPPORT_SCRATCH_H

#include "format/format.h"
#include "runtime/support/text.h"

struct lapse_scratch {
    char *block; /* or NULL, and then its two sizes are unset */
    size_t local_used, block_used, block_bytes;
    _Alignas(8) char local[__STDC_HOSTED__ ? 512 : 128];
};

void lapse_scratch_return_block(struct lapse_scratch *scratch);

static inline void lapse_scratch_release(struct lapse_scratch *scratch)
{
    if (__STDC_HOSTED__ && scratch->block)
        lapse_scratch_return_block(scratch);
}

/* Declares one that lasts until the enclosing braces end. */
#define LAPSE_SCRATCH(name)                                                    \
    __attribute__((cleanup(lapse_scratch_release))) struct lapse_scratch name; \
    (name).block = NULL, (name).local_used = 0

/* Returns memory that is aligned to 8 bytes and not cleared, or NULL if there is not that much room. */
void *lapse_scratch_reserve(struct lapse_scratch *scratch, size_t bytes);

/* A builder with room for `bytes`, or for less if there is not that much. */
struct lapse_builder lapse_scratch_builder(struct lapse_scratch *scratch, size_t bytes);

/* `wide` as terminated UTF-8, cut short only if there is no room; or NULL for NULL. */
const char *lapse_scratch_narrow(struct lapse_scratch *scratch, const wchar_t *wide);

#endif
