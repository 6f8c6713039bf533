/* A snapshot is of the moment at which the lanes' chunks are copied, while no lane can move to another block. The
 * blocks that were in the file by then no longer change, or only grow, and are copied afterwards with no lock. */
#include "runtime/record/control/snapshot.h"

#include "format/block.h"
#include "format/held.h"
#include "runtime/os/memory.h"
#include "runtime/os/process.h"
#include "runtime/record/control/looks.h"
#include "runtime/record/lane/lane.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { HEADER_BYTES = sizeof(struct lapse_block), MOST_FILED_BYTES = 1 << 20 };

struct snapshot {
    const struct lapse_stream *stream;
    uint64_t pack_id;
    int source;
    int target;
    int error;
    uint64_t source_end;
    uint64_t block_count;
    uint8_t *chunks; /* copies: each a header, and room for the whole chunk */
    size_t chunks_bytes;
    struct lapse_block block;
    uint8_t content[MOST_FILED_BYTES];
};

/* The stored content follows the header. */
static void emit(struct snapshot *snapshot, struct lapse_block *block, uint32_t stored_bytes)
{
    lapse_block_seal(block, block + 1, stored_bytes);
    if (!snapshot->error)
        snapshot->error = lapse_os_write(snapshot->target, block, HEADER_BYTES + (size_t)stored_bytes);
    snapshot->block_count++;
}

static void add_entry(struct snapshot *snapshot, enum lapse_entry_type type, const struct lapse_wire_value *values,
                      size_t count)
{
    uint8_t *end = lapse_put_entry(snapshot->content + snapshot->block.length, type, values, count);
    snapshot->block.length = (uint32_t)(end - snapshot->content);
}

#define ADD_ENTRY(snapshot, type, ...) add_entry(snapshot, type, LAPSE_WIRE_VALUES(__VA_ARGS__))

static void add_look(void *snapshot, const struct lapse_wire_value *values, size_t count)
{
    add_entry(snapshot, LAPSE_ENTRY_LOOK, values, count);
}

/* A snapshot has a run id of its own, so that the recording never takes it for a part of its folder. */
static void prepare_opening(struct snapshot *snapshot)
{
    char run_id[LAPSE_RUN_ID_BYTES];
    lapse_run_id_fresh(run_id);
    size_t command_bytes;
    const char *command = lapse_destination_command(&command_bytes);
    snapshot->block = (struct lapse_block){ .kind = LAPSE_BLOCK_TRACE };
    ADD_ENTRY(snapshot, LAPSE_ENTRY_PACK, lapse_wire_number(snapshot->pack_id));
    ADD_ENTRY(snapshot, LAPSE_ENTRY_RUN, lapse_wire_text(run_id, strlen(run_id)),
              lapse_wire_text(command, command_bytes));
    ADD_ENTRY(snapshot, LAPSE_ENTRY_SNAPSHOT, lapse_wire_number(snapshot->stream->file.stream_id),
              lapse_wire_number(lapse_os_clock_sync().wall_ns));
    lapse_looks_take(snapshot->stream, add_look, snapshot);
}

typedef void chunk_visitor(struct lapse_block *copy, const struct lapse_block *live);

/* Calls `visit`, if there is one, with each of the stream's chunks and the place for its copy. Returns their size. */
static size_t each_chunk(const struct snapshot *snapshot, chunk_visitor *visit)
{
    size_t bytes = 0;
    for (const struct lapse_lane *lane = lapse_recorder.lanes; lane; lane = lane->next) {
        for (const struct lapse_chunk *chunk = lane->chunks.first; chunk && lane->chunks.stream == snapshot->stream;
             bytes += chunk->bytes, chunk = chunk->next) {
            if (!visit)
                continue;
            struct lapse_block *copy = (struct lapse_block *)(snapshot->chunks + bytes);
            copy->size = chunk->bytes - HEADER_BYTES;
            visit(copy, chunk->block);
        }
    }
    return bytes;
}

/* Acquire, paired with the releases in writer_commit_in() and lapse_chunk_close(). A chunk that `lapse record` has
 * copied is in the file already. */
static void copy_header(struct lapse_block *copy, const struct lapse_block *live)
{
    uint32_t flags = __atomic_load_n(&live->flags, __ATOMIC_ACQUIRE);
    uint32_t length = __atomic_load_n(&live->length, __ATOMIC_ACQUIRE);
    *copy = (struct lapse_block){ .kind = LAPSE_BLOCK_EVENTS,
                                  .live = true,
                                  .stream = live->stream,
                                  .size = copy->size,
                                  .length = flags & LAPSE_BLOCK_COPIED || length > copy->size ? 0 : length,
                                  .last_ticks = __atomic_load_n(&live->last_ticks, __ATOMIC_ACQUIRE),
                                  .flags = flags,
                                  .lane = live->lane,
                                  .sequence = live->sequence,
                                  .first_ticks = live->first_ticks };
}

/* Held records may be overwritten meanwhile, in which case they are not used. */
__attribute__((no_sanitize("thread"))) static void copy_held(struct lapse_block *copy, const struct lapse_block *live)
{
    for (uint32_t at = copy->length, end = lapse_block_held_length(copy); at < end; at++)
        ((uint8_t *)(copy + 1))[at] = ((const volatile uint8_t *)(live + 1))[at];
    atomic_thread_fence(memory_order_acquire);
    struct lapse_block after = *copy;
    copy_header(&after, live);
    lapse_block_keep_held(copy, &after);
}

static void copy_content(struct lapse_block *copy, const struct lapse_block *live)
{
    uint32_t length = copy->length;
    copy_held(copy, live);
    memcpy(copy + 1, live + 1, length);
}

/* The lengths are all taken first, so that the lanes stop at nearly one moment. */
static int copy_chunks(struct snapshot *snapshot)
{
    for (struct lapse_lane *lane = lapse_recorder.lanes; lane; lane = lane->next)
        lapse_os_lock(&lane->lock);
    size_t bytes = each_chunk(snapshot, NULL);
    if (bytes && (snapshot->chunks = lapse_os_map(bytes))) {
        snapshot->chunks_bytes = each_chunk(snapshot, copy_header);
        each_chunk(snapshot, copy_content);
    }
    snapshot->source_end = *snapshot->stream->file.end;
    for (struct lapse_lane *lane = lapse_recorder.lanes; lane; lane = lane->next)
        lapse_os_unlock(&lane->lock);
    return snapshot->chunks_bytes == bytes ? 0 : -ENOMEM;
}

/* An append that is still under way fails its checksum. Its chunk has been copied instead. */
static void emit_filed_blocks(struct snapshot *snapshot)
{
    struct lapse_block *block = &snapshot->block;
    for (uint64_t offset = 0; offset < snapshot->source_end && !snapshot->error;) {
        uint64_t content_offset = offset + HEADER_BYTES;
        if (!lapse_os_read_at(snapshot->source, block, HEADER_BYTES, offset))
            break;
        bool is_sound = lapse_block_header_is_sound(block);
        offset = content_offset + (is_sound ? lapse_block_aligned(block->size) : 0);
        uint32_t stored_bytes = block->codec == LAPSE_CODEC_PLAIN ? block->length : block->size;
        if (!is_sound || block->stream != snapshot->stream->file.stream_id ||
            (block->live && block->kind == LAPSE_BLOCK_EVENTS) || !stored_bytes || stored_bytes > MOST_FILED_BYTES ||
            !lapse_os_read_at(snapshot->source, snapshot->content, stored_bytes, content_offset))
            continue;
        if (block->live || block->body_crc == lapse_block_body_crc(block, snapshot->content, stored_bytes))
            emit(snapshot, block, stored_bytes);
    }
}

static void emit_all(struct snapshot *snapshot)
{
    emit(snapshot, &snapshot->block, snapshot->block.length);
    emit_filed_blocks(snapshot);
    for (size_t at = 0; at < snapshot->chunks_bytes;) {
        struct lapse_block *block = (struct lapse_block *)(snapshot->chunks + at);
        at += HEADER_BYTES + block->size;
        if (block->length)
            emit(snapshot, block, block->length);
    }
    snapshot->block = (struct lapse_block){ .kind = LAPSE_BLOCK_TRACE, .sequence = 1 };
    ADD_ENTRY(snapshot, LAPSE_ENTRY_PACK_END, lapse_wire_number(snapshot->pack_id),
              lapse_wire_number(snapshot->block_count + 1));
    emit(snapshot, &snapshot->block, snapshot->block.length);
}

static int write_from(struct lapse_stream *stream, int source, int target)
{
    struct snapshot *snapshot = lapse_os_map(sizeof *snapshot);
    if (!snapshot)
        return -ENOMEM;
    snapshot->stream = stream;
    snapshot->pack_id = lapse_os_random();
    snapshot->source = source;
    snapshot->target = target;
    lapse_entries_check_clock(&stream->entries, 0);
    snapshot->error = copy_chunks(snapshot);
    prepare_opening(snapshot);

    stream->snapshots++;
    lapse_state_release();
    emit_all(snapshot);
    lapse_state_reacquire();
    stream->snapshots--;

    int error = snapshot->error;
    lapse_os_unmap(snapshot->chunks, snapshot->chunks_bytes);
    lapse_os_unmap(snapshot, sizeof *snapshot);
    return error;
}

int lapse_snapshot_write(struct lapse_stream *stream, int descriptor)
{
    stream->users++;
    int source = lapse_stream_file_borrow(&stream->file);
    int error = source < 0 ? source : write_from(stream, source, descriptor);
    lapse_os_file_return(&stream->file.os);
    lapse_stream_release(stream);
    return error;
}

static int put_in_place(const char *temporary, const char *path, char moved_to[LAPSE_PATH_BYTES])
{
    lapse_folder_lock(path);
    int error = lapse_folder_vacate(path, moved_to);
    if (!error)
        error = lapse_os_path_rename(temporary, path);
    lapse_folder_unlock();
    return error;
}

int lapse_snapshot_save(struct lapse_stream *stream, const char *path)
{
    char(*paths)[LAPSE_PATH_BYTES] = lapse_os_map(2 * sizeof *paths);
    if (!paths)
        return -ENOMEM;
    char suffix[17];
    snprintf(suffix, sizeof suffix, "%016" PRIx64, lapse_os_random());
    struct lapse_os_file file;
    int result = lapse_os_path_beside(paths[0], path, suffix);
    if (!result && (result = lapse_os_file_open(&file, paths[0], LAPSE_OS_NEW)) >= 0) {
        result = lapse_snapshot_write(stream, file.descriptor);
        lapse_os_file_close(&file);
        if (result || (result = put_in_place(paths[0], path, paths[1])))
            lapse_os_path_remove_file(paths[0]);
    }
    lapse_os_unmap(paths, 2 * sizeof *paths);
    return result;
}
