/* Makes and checks block headers. */
#include "format/block.h"

uint32_t lapse_block_header_crc(const struct lapse_block *block)
{
    const size_t rest = offsetof(struct lapse_block, length);
    uint32_t crc = lapse_crc32c(0, block, offsetof(struct lapse_block, header_crc));
    return block->live ? crc : lapse_crc32c(crc, (const uint8_t *)block + rest, sizeof *block - rest);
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
