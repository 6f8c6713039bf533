/* Reads one block's content from its file, checks it and decompresses it. */
#ifndef LAPSE_READ_NATIVE_STORAGE_LOAD_H
#define LAPSE_READ_NATIVE_STORAGE_LOAD_H

#include "tool/read/native/storage/buffer.h"
#include "tool/read/native/storage/files.h"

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

static inline bool block_kind_is_known(const struct lapse_block *header)
{
    return header->kind <= LAPSE_BLOCK_SAMPLES;
}

/* Whether two readings of a live block's header found it in the same use. */
static inline bool block_is_same(const struct lapse_block *a, const struct lapse_block *b)
{
    return a->lane == b->lane && a->sequence == b->sequence;
}

/* Whether a record may be part of the checkpoint that opens a block. */
static inline bool is_in_checkpoint(const struct lapse_record *record)
{
    return !(record->flags & LAPSE_TIMED) || record->kind == LAPSE_RECORD_THREAD;
}

enum load_result { LOAD_SOUND, LOAD_UNSOUND, LOAD_FAILED };

/* One thread's working memory. Zero-initialise it. */
struct loader {
    ZSTD_DCtx *zstd;
    struct buffer stored;
    struct buffer columns;
    struct buffer perused;
};

/* Sets `error` only with LOAD_FAILED. A block of an unknown kind may have any codec, and is given as it is stored. */
enum load_result block_load(struct loader *loader, const struct block *block, struct buffer *content, GError **error);
/* The same without decompressing. */
enum load_result block_load_stored(const struct block *block, struct buffer *content, GError **error);

/* For a live block that is being written. These return false if its writer reused it meanwhile, or with `error` set.
 * The first reads its header as it now is. The second reads its content from byte `from` on, and updates its header. */
bool block_read_live_header(const struct block *block, struct lapse_block *header, GError **error);
bool block_load_live(struct block *block, uint32_t from, struct buffer *content, GError **error);

/* The same with the records that its writer holds (format/held.h), if they stayed long enough to be copied. They are
 * the begins of calls that were open at that moment, and a later reading may find other bytes in their place. */
bool block_load_with_held(struct block *block, uint32_t from, struct buffer *content, GError **error);

/* The same for one who reads on later. `content` has all that was held, past the header's own length, and `*is_steady`
 * says whether nothing was taken back meanwhile. If something was, those bytes may be a mixture of old and new. */
bool block_load_past_length(struct block *block, uint32_t from, struct buffer *content, bool *is_steady);

/* Loads an event block into the loader's own memory, until the next call, and returns a cursor at its first record.
 * The cursor is empty if the block is unsound, or if `error` is or gets set. */
struct lapse_cursor block_peruse(struct loader *loader, const struct block *block, GError **error);

void loader_clear(struct loader *loader);

#endif
