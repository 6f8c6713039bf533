/* Makes and checks block headers. */
#ifndef LAPSE_FORMAT_BLOCK_H
#define LAPSE_FORMAT_BLOCK_H

#include "format/format.h"

#include <stdbool.h>

/* CRC-32C. Start with 0, and pass a result back in to continue it. */
uint32_t lapse_crc32c(uint32_t crc, const void *bytes, size_t count);

uint32_t lapse_block_header_crc(const struct lapse_block *block);

/* The body checksum that `block` must have, given its stored content. */
static inline uint32_t lapse_block_body_crc(const struct lapse_block *block, const void *stored, size_t stored_bytes)
{
    const size_t first = offsetof(struct lapse_block, lane);
    return lapse_crc32c(lapse_crc32c(0, (const uint8_t *)block + first, sizeof *block - first), stored, stored_bytes);
}

/* Completes the header of a block that is not live. The caller has set every field but the magic number, the version,
 * `size` and the checksums. */
void lapse_block_seal(struct lapse_block *block, const void *stored, uint32_t stored_bytes);

/* Whether the magic number and the header checksum are right. The version may be any. */
static inline bool lapse_block_header_is_sound(const struct lapse_block *block)
{
    return block->magic == LAPSE_BLOCK_MAGIC && block->header_crc == lapse_block_header_crc(block);
}

#endif
