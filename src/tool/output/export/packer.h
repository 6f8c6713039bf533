/* Writes a packed file: blocks, compressed on all cores, between the entries that show the file to be whole. */
#ifndef LAPSE_OUTPUT_EXPORT_PACKER_H
#define LAPSE_OUTPUT_EXPORT_PACKER_H

#include "format/encode.h"
#include "tool/read/native/catalog/catalog.h"

#include <stdio.h>

void append_entry(GByteArray *entries, enum lapse_entry_type type, const struct lapse_wire_value *values, size_t count);
#define APPEND_ENTRY(entries, type, ...)                                          \
    append_entry(entries, type, (const struct lapse_wire_value[]){ __VA_ARGS__ }, \
                 sizeof((const struct lapse_wire_value[]){ __VA_ARGS__ }) / sizeof(struct lapse_wire_value))
#define ENTRY_NUMBER(value) lapse_wire_number((uint64_t)(value))
#define ENTRY_TEXT(text) lapse_wire_text(text, strlen(text))

static inline uint64_t random_id(void)
{
    return (uint64_t)g_random_int() << 32 | g_random_int() | UINT64_C(1) << 63;
}

/* One thread's working memory for block_compress(). Zero-initialise it. */
struct compressor {
    ZSTD_CCtx *zstd;
    struct buffer scratch;
    struct buffer stored;
};

/* Chooses a codec for a block's content, and sets it in `header`. Returns the bytes to store, for lapse_block_seal():
 * `content` itself, or the compressor's own until the next call. */
const struct buffer *block_compress(struct compressor *compressor, struct lapse_block *header,
                                    const struct buffer *content);
void compressor_clear(struct compressor *compressor);

struct packer;

/* `entries` are about the whole trace, with the run's first. */
struct packer *packer_new(FILE *out, const GByteArray *entries);

/* Adds a block that is in memory. Its header needs the fields that lapse_block_seal() doesn't set. */
void packer_add(struct packer *packer, const struct lapse_block *header, const void *content);

/* Adds a block of a file, to the given stream. One that is unsound is left out, and counted as damage. */
void packer_copy(struct packer *packer, const struct block *block, uint64_t stream);

/* Ends the file, and frees the packer. `problems` are those whose cause the file no longer shows. */
bool packer_finish(struct packer *packer, const uint64_t problems[PROBLEM_KINDS], GError **error);

/* Packs all that a catalog holds. `progress` may be NULL. */
bool pack_catalog(FILE *out, const struct catalog *catalog, void (*progress)(double), GError **error);

#endif
