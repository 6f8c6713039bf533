/* A block is sound if it is all there, has the right checksum, and decompresses to the length that it claims. */
#include "tool/read/native/storage/load.h"

#include "format/block.h"
#include "format/held.h"
#include "tool/read/memory.h"
#include "tool/read/native/storage/columns.h"

static bool expand(struct loader *loader, const struct lapse_block *header, struct buffer *content)
{
    if (!loader->zstd)
        loader->zstd = memory_require(ZSTD_createDCtx());
    const struct buffer *stored = &loader->stored;
    buffer_reset(content, header->length);
    if (header->codec == LAPSE_CODEC_COLUMNS)
        return columns_decode(loader->zstd, stored, &loader->columns, content);
    size_t got = ZSTD_decompressDCtx(loader->zstd, content->bytes, content->length, stored->bytes, stored->length);
    return got == content->length;
}

enum load_result block_load_stored(const struct block *block, struct buffer *content, GError **error)
{
    const struct lapse_block *header = &block->header;
    if (block->is_unsound)
        return LOAD_UNSOUND;
    size_t count = block_stored_bytes(header);
    if (!memory_allows(count + 3 * (size_t)header->length, error)) /* to expand it too */
        return LOAD_FAILED;
    uint8_t *stored = buffer_reset(content, count);
    ssize_t got = file_read(block->file, stored, count, block->offset, error);
    if (got < 0)
        return LOAD_FAILED;
    if ((size_t)got < count)
        return LOAD_UNSOUND;
    bool is_checked = !header->live || (header->flags & LAPSE_BLOCK_CHECKED);
    if (is_checked && lapse_block_body_crc(header, stored, count) != header->body_crc)
        return LOAD_UNSOUND;
    return LOAD_SOUND;
}

enum load_result block_load(struct loader *loader, const struct block *block, struct buffer *content, GError **error)
{
    if (block->header.codec == LAPSE_CODEC_PLAIN || !block_kind_is_known(&block->header))
        return block_load_stored(block, content, error);
    enum load_result result = block_load_stored(block, &loader->stored, error);
    return result != LOAD_SOUND || expand(loader, &block->header, content) ? result : LOAD_UNSOUND;
}

/* The kernel may copy a header's bytes in any order, so two readings must agree. */
bool block_read_live_header(const struct block *block, struct lapse_block *header, GError **error)
{
    struct lapse_block again;
    uint64_t offset = block->offset - sizeof again;
    if (file_read(block->file, header, sizeof again, offset, error) != sizeof again ||
        file_read(block->file, &again, sizeof again, offset, error) != sizeof again)
        return false;
    return block_is_same(header, &again) && again.first_ticks == header->first_ticks &&
           again.length >= header->length && header->length <= MIN(block->header.size, LAPSE_MAX_BLOCK_BYTES);
}

/* The block gets the header from before the copy was made, and `after` that from after it. */
static bool load_live(struct block *block, uint32_t from, bool with_held, struct buffer *content,
                      struct lapse_block *after, GError **error)
{
    struct lapse_block before;
    if (!block_read_live_header(block, &before, error) || before.length < from)
        return false;
    uint32_t count = (with_held ? MIN(lapse_block_held_length(&before), LAPSE_MAX_BLOCK_BYTES) : before.length) - from;
    uint8_t *bytes = buffer_reset(content, count);
    if (file_read(block->file, bytes, count, block->offset + from, error) != count ||
        !block_read_live_header(block, after, error))
        return false;
    if (!block_is_same(&before, after) || after->length < before.length)
        return false;
    if (!from && (before.flags & LAPSE_BLOCK_CHECKED) && lapse_block_body_crc(&before, bytes, count) != before.body_crc)
        return false;
    block->header = before;
    block->is_unsound = false;
    return true;
}

bool block_load_live(struct block *block, uint32_t from, struct buffer *content, GError **error)
{
    return load_live(block, from, false, content, &(struct lapse_block){ 0 }, error);
}

bool block_load_with_held(struct block *block, uint32_t from, struct buffer *content, GError **error)
{
    struct lapse_block after;
    if (!load_live(block, from, true, content, &after, error))
        return false;
    lapse_block_keep_held(&block->header, &after);
    block->is_unsound = content->length < block->header.length - from;
    content->length = MIN(content->length, block->header.length - from);
    return true;
}

bool block_load_past_length(struct block *block, uint32_t from, struct buffer *content, bool *is_steady)
{
    struct lapse_block after;
    if (!load_live(block, from, true, content, &after, NULL))
        return false;
    struct lapse_block kept = block->header;
    lapse_block_keep_held(&kept, &after);
    *is_steady = kept.length - from == content->length;
    return true;
}

struct lapse_cursor block_peruse(struct loader *loader, const struct block *block, GError **error)
{
    if (*error || block_load(loader, block, &loader->perused, error) != LOAD_SOUND)
        return (struct lapse_cursor){ 0 };
    struct lapse_cursor in = buffer_cursor(&loader->perused);
    in.ticks = block->header.first_ticks;
    return in;
}

void loader_clear(struct loader *loader)
{
    ZSTD_freeDCtx(loader->zstd);
    buffer_clear(&loader->stored);
    buffer_clear(&loader->columns);
    buffer_clear(&loader->perused);
    loader->zstd = NULL;
}
