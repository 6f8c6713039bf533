/* Reads one block's content from its file, checks it and decompresses it. */
#include "tool/read/native/load.h"

#include "format/block.h"
#include "tool/read/native/columns.h"

static bool expand(struct loader *loader, const struct lapse_block *header, struct buffer *content)
{
    if (!loader->zstd)
        loader->zstd = ZSTD_createDCtx();
    const struct buffer *stored = &loader->stored;
    buffer_reset(content, header->length);
    if (header->codec == LAPSE_CODEC_COLUMNS)
        return columns_decode(loader->zstd, stored, &loader->columns, content);
    size_t got = ZSTD_decompressDCtx(loader->zstd, content->bytes, content->length, stored->bytes, stored->length);
    return got == content->length;
}

enum load_result block_load(struct loader *loader, const struct block *block, struct buffer *content, GError **error)
{
    const struct lapse_block *header = &block->header;
    if (block->is_unsound)
        return LOAD_UNSOUND;
    bool is_plain = header->codec == LAPSE_CODEC_PLAIN;
    size_t count = block_stored_bytes(header);
    uint8_t *stored = buffer_reset(is_plain ? content : &loader->stored, count);
    ssize_t got = file_read(block->file, stored, count, block->offset, error);
    if (got < 0)
        return LOAD_FAILED;
    if ((size_t)got < count)
        return LOAD_UNSOUND;
    bool is_checked = !header->live || (header->flags & LAPSE_BLOCK_CHECKED);
    if (is_checked && lapse_block_body_crc(header, stored, count) != header->body_crc)
        return LOAD_UNSOUND;
    return is_plain || expand(loader, header, content) ? LOAD_SOUND : LOAD_UNSOUND;
}

void loader_clear(struct loader *loader)
{
    ZSTD_freeDCtx(loader->zstd);
    buffer_clear(&loader->stored);
    buffer_clear(&loader->columns);
    loader->zstd = NULL;
}
