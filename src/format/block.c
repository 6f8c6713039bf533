/* Makes and checks block headers. */
#include "format/block.h"

uint32_t lapse_block_header_crc(const struct lapse_block *block)
{
    const size_t rest = offsetof(struct lapse_block, length);
    uint32_t crc = lapse_crc32c(0, block, offsetof(struct lapse_block, header_crc));
    return block->live ? crc : lapse_crc32c(crc, (const uint8_t *)block + rest, sizeof *block - rest);
}

uint32_t lapse_block_body_crc(const struct lapse_block *block, const void *stored, size_t stored_bytes)
{
    const size_t first = offsetof(struct lapse_block, lane);
    return lapse_crc32c(lapse_crc32c(0, (const uint8_t *)block + first, sizeof *block - first), stored, stored_bytes);
}

void lapse_block_seal(struct lapse_block *block, const void *stored, uint32_t stored_bytes)
{
    block->magic = LAPSE_BLOCK_MAGIC;
    block->version = LAPSE_FORMAT_VERSION;
    block->live = 0;
    block->size = stored_bytes;
    block->flags |= LAPSE_BLOCK_CHECKED;
    block->body_crc = lapse_block_body_crc(block, stored, stored_bytes);
    block->header_crc = lapse_block_header_crc(block);
}

bool lapse_block_header_is_sound(const struct lapse_block *block)
{
    return block->magic == LAPSE_BLOCK_MAGIC && block->header_crc == lapse_block_header_crc(block);
}
