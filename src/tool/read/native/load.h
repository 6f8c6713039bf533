/* Reads one block's content from its file, checks it and decompresses it. */
#ifndef LAPSE_READ_NATIVE_LOAD_H
#define LAPSE_READ_NATIVE_LOAD_H

#include "format/format.h"
#include "tool/read/native/buffer.h"
#include "tool/read/native/files.h"

#include <zstd.h>

struct block {
    struct lapse_block header;
    struct file *file;
    uint64_t offset; /* of its stored content */
    bool is_unsound; /* known to be, without reading it */
};

static inline uint32_t block_stored_bytes(const struct lapse_block *header)
{
    return header->codec == LAPSE_CODEC_PLAIN ? header->length : header->size;
}

enum load_result { LOAD_SOUND, LOAD_UNSOUND, LOAD_FAILED };

/* One thread's working memory. Zero-initialise it. */
struct loader {
    ZSTD_DCtx *zstd;
    struct buffer stored;
    struct buffer columns;
};

/* Sets `error` only with LOAD_FAILED. */
enum load_result block_load(struct loader *loader, const struct block *block, struct buffer *content, GError **error);
void loader_clear(struct loader *loader);

#endif
