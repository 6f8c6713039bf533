/* Walks from header to header, and searches for the next one after damage. */
#include "tool/read/native/catalog/scan.h"

#include "format/block.h"
#include "format/held.h"
#include "tool/read/native/catalog/catalog.h"

#include <string.h>

enum { HEADER_BYTES = sizeof(struct lapse_block), WINDOW_BYTES = 16 << 10, MOST_TRIES = 100 };

struct scanner {
    struct file *file;
    uint64_t size;
    GError *error;
    uint64_t window_offset;
    size_t window_bytes;
    uint8_t window[WINDOW_BYTES];
};

/* Returns the bytes at `offset`: a header's worth, unless the file ends sooner. It reads `ahead` if it must read. */
static const uint8_t *look(struct scanner *scanner, uint64_t offset, size_t ahead, size_t *count)
{
    if (offset < scanner->window_offset || offset + HEADER_BYTES > scanner->window_offset + scanner->window_bytes) {
        size_t wanted = offset < scanner->size && !scanner->error ? MIN(ahead, scanner->size - offset) : 0;
        ssize_t got = wanted ? file_read(scanner->file, scanner->window, wanted, offset, &scanner->error) : 0;
        scanner->window_offset = offset;
        scanner->window_bytes = (size_t)MAX(got, 0);
    }
    *count = scanner->window_bytes - (offset - scanner->window_offset);
    return scanner->window + (offset - scanner->window_offset);
}

static bool is_header(const uint8_t *bytes, struct lapse_block *header)
{
    memcpy(header, bytes, HEADER_BYTES);
    return lapse_block_header_is_sound(header);
}

const uint8_t *scan_find_header(const uint8_t *bytes, size_t count)
{
    const uint32_t magic = LAPSE_BLOCK_MAGIC;
    const uint8_t *end = bytes + count;
    struct lapse_block header;
    for (; (bytes = memmem(bytes, (size_t)(end - bytes), &magic, sizeof magic)) && end - bytes >= HEADER_BYTES; bytes++)
        if (is_header(bytes, &header))
            return bytes;
    return NULL;
}

/* These two return the file's size if they reach its end. */
static uint64_t search(struct scanner *scanner, uint64_t offset)
{
    for (size_t count;; offset += count - (HEADER_BYTES - 1)) {
        const uint8_t *bytes = look(scanner, offset, WINDOW_BYTES, &count);
        if (count < HEADER_BYTES)
            return scanner->size;
        const uint8_t *found = scan_find_header(bytes, count);
        if (found)
            return offset + (uint64_t)(found - bytes);
    }
}

static uint64_t skip_padding(struct scanner *scanner, uint64_t offset, size_t ahead)
{
    for (size_t count;; offset += count, ahead = WINDOW_BYTES) {
        const uint8_t *bytes = look(scanner, offset, ahead, &count);
        if (!count)
            return scanner->size;
        for (size_t i = 0; i < count; i++)
            if (bytes[i])
                return offset + i;
    }
}

/* Refuses what a sound header says, if it is beyond this reader. */
static void check_header(struct scanner *scanner, const struct lapse_block *header)
{
    const char *path = scanner->file->path;
    bool has_known_content = block_kind_is_known(header) && header->kind != LAPSE_BLOCK_PADDING;
    if (header->version > LAPSE_FORMAT_VERSION)
        g_set_error(&scanner->error, TRACE_ERROR, TRACE_UNUSABLE,
                    "%s is in format version %u, and this Lapse reads up to version %u.\nInstall a newer Lapse.", path,
                    header->version, LAPSE_FORMAT_VERSION);
    else if (has_known_content && header->codec > LAPSE_CODEC_COLUMNS)
        g_set_error(&scanner->error, TRACE_ERROR, TRACE_UNUSABLE,
                    "%s is packed with codec %u, which this Lapse doesn't know.\nInstall a newer Lapse.", path,
                    header->codec);
    else if (has_known_content && !header->live &&
             MAX(header->length, block_stored_bytes(header)) > LAPSE_MAX_BLOCK_BYTES)
        trace_refuse(&scanner->error, path, "a block of more bytes", LAPSE_MAX_BLOCK_BYTES);
}

static struct block block_at(const struct scanner *scanner, const struct lapse_block *header, uint64_t offset)
{
    uint64_t stored = block_stored_bytes(header);
    return (struct block){
        .header = *header,
        .file = scanner->file,
        .offset = offset + HEADER_BYTES,
        .is_unsound = stored > header->size || offset + HEADER_BYTES + stored > scanner->size ||
                      MAX(stored, header->length) > LAPSE_MAX_BLOCK_BYTES,
    };
}

/* Finds the next header after bytes that are not one. If a capture lost bytes, that header lies inside `last`. */
static uint64_t recover(struct scanner *scanner, uint64_t offset, struct block *last)
{
    uint64_t found = search(scanner, last ? last->offset : offset);
    if (last && found < last->offset + block_stored_bytes(&last->header) && found < scanner->size)
        last->is_unsound = true;
    return found;
}

static bool starts_like_a_header(const uint8_t *bytes, size_t count)
{
    const uint32_t magic = LAPSE_BLOCK_MAGIC;
    return memcmp(bytes, &magic, MIN(count, sizeof magic)) == 0;
}

static void walk_headers(struct scanner *scanner, struct scan_findings *findings)
{
    int64_t size = file_size(scanner->file, &scanner->error);
    scanner->size = (uint64_t)MAX(size, 0);
    scanner->window_bytes = 0;
    struct block *last = NULL;
    uint64_t offset = 0;
    while (!scanner->error) {
        /* Large blocks are passed over unread. */
        size_t ahead = last && last->header.size > WINDOW_BYTES / 8 ? HEADER_BYTES : WINDOW_BYTES;
        if (last && offset > scanner->size) {
            findings->is_cut |= last->header.live;
            offset = recover(scanner, offset, last);
        }
        offset = skip_padding(scanner, offset, ahead);
        if (offset >= scanner->size)
            return;
        size_t count;
        const uint8_t *bytes = look(scanner, offset, ahead, &count);
        struct lapse_block header;
        if (count < HEADER_BYTES && starts_like_a_header(bytes, count)) {
            findings->is_cut = true;
            return;
        }
        if (count < HEADER_BYTES || !is_header(bytes, &header)) {
            uint64_t found = recover(scanner, offset, scanner->file->running ? NULL : last);
            findings->garbled_places += found >= offset || !last || !last->is_unsound;
            offset = found;
            last = NULL;
            continue;
        }
        check_header(scanner, &header);
        lapse_block_keep_held(&header, &header);
        struct block block = block_at(scanner, &header, offset);
        g_array_append_val(findings->blocks, block);
        last = &g_array_index(findings->blocks, struct block, findings->blocks->len - 1);
        offset = block.offset + header.size;
    }
}

static bool try_to_copy(struct scanner *scanner, struct block *block, struct buffer *content)
{
    if (!block_load_with_held(block, 0, content, &scanner->error))
        return false;
    block->file = files_keep(block->file->files, content->bytes, content->length, &block->offset, &scanner->error);
    return true;
}

/* Makes a live block refer to a copy of itself. One that never holds still is taken for unused. */
static void copy_live(struct scanner *scanner, struct block *block, struct buffer *content)
{
    for (int i = 0; i < MOST_TRIES && !scanner->error; i++)
        if (try_to_copy(scanner, block, content))
            return;
    block->header.length = 0;
}

/* A file that is being written is walked once for each of these, in order. A writer commits a block's predecessors and
 * labels before the block, so whatever one walk finds, the later walks find all that it relies on. The second finds a
 * full block that was in a chunk which the first had already passed, and that has not been appended yet. */
enum scan_stage { STAGE_LIVE_EVENTS, STAGE_FULL_LIVE_EVENTS, STAGE_SEALED_EVENTS, STAGE_THE_REST, STAGES };

static bool is_in_stage(const struct lapse_block *header, enum scan_stage stage)
{
    if (header->kind != LAPSE_BLOCK_EVENTS)
        return stage == STAGE_THE_REST && header->kind != LAPSE_BLOCK_PADDING;
    bool is_waiting = (header->flags & (LAPSE_BLOCK_TIMED | LAPSE_BLOCK_CHECKED)) == LAPSE_BLOCK_TIMED;
    return !header->live ? stage == STAGE_SEALED_EVENTS
                         : stage == STAGE_LIVE_EVENTS || (stage == STAGE_FULL_LIVE_EVENTS && is_waiting);
}

/* The first walk fixes how far each lane goes, in `limits`. Returns false for an event block past that. */
static bool is_in_reach(GHashTable *limits, const struct lapse_block *header, enum scan_stage stage)
{
    if (header->kind != LAPSE_BLOCK_EVENTS || !header->length)
        return true;
    void *lane = number_key(header->stream + ((uint64_t)header->lane << 32));
    uint64_t limit = (uintptr_t)g_hash_table_lookup(limits, lane);
    /* A lane's first chunk stays in the file once it is full, so it says nothing of how far the lane has got. */
    if (stage == STAGE_LIVE_EVENTS && (header->sequence || !(header->flags & LAPSE_BLOCK_CHECKED)))
        g_hash_table_insert(limits, lane, number_key(MAX(limit, header->sequence + 1)));
    return stage == STAGE_LIVE_EVENTS || !limit || header->sequence < limit;
}

/* Appends that are under way look like damage, so none is reported. */
static void scan_running(struct scanner *scanner, GArray *kept)
{
    struct buffer content = { 0 };
    g_autoptr(GHashTable) limits = number_table_new(NULL);
    for (enum scan_stage stage = 0; stage < STAGES && !scanner->error; stage++) {
        struct scan_findings all = { .blocks = g_array_new(FALSE, FALSE, sizeof(struct block)) };
        walk_headers(scanner, &all);
        for (guint i = 0; i < all.blocks->len && !scanner->error; i++) {
            struct block *block = &g_array_index(all.blocks, struct block, i);
            if (!is_in_stage(&block->header, stage))
                continue;
            if (block->header.live)
                copy_live(scanner, block, &content);
            if (!block->is_unsound && is_in_reach(limits, &block->header, stage))
                g_array_append_vals(kept, block, 1);
        }
        g_array_unref(all.blocks);
    }
    buffer_clear(&content);
}

/* A file that was cut between two blocks shows it only by being shorter than its writer says. */
static void check_size(struct scanner *scanner, struct scan_findings *findings)
{
    for (guint i = 0; i < findings->blocks->len && !scanner->error; i++) {
        const struct block *block = &g_array_index(findings->blocks, struct block, i);
        struct lapse_status status = { 0 };
        if (block->header.kind == LAPSE_BLOCK_STATUS && block->header.live && !block->is_unsound)
            file_read(block->file, &status, MIN(block->header.length, sizeof status), block->offset, &scanner->error);
        findings->is_cut |= status.least_file_bytes > scanner->size;
    }
}

bool scan_file(struct file *file, struct scan_findings *findings, GError **error)
{
    g_autofree struct scanner *scanner = g_new0(struct scanner, 1);
    scanner->file = file;
    if (file->running) {
        scan_running(scanner, findings->blocks);
    } else {
        walk_headers(scanner, findings);
        check_size(scanner, findings);
    }
    if (scanner->error)
        g_propagate_error(error, scanner->error);
    return !scanner->error;
}
