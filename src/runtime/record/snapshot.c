/* A snapshot is of the moment at which the lanes' chunks are copied, under the lock. The blocks that were in the file
 * by then no longer change, or only grow, and are copied afterwards. */
#include "runtime/record/snapshot.h"

#include "format/block.h"
#include "runtime/os/memory.h"
#include "runtime/os/process.h"
#include "runtime/record/chunk.h"
#include "runtime/record/definitions.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { HEADER_BYTES = sizeof(struct lapse_block), MOST_FILED_BYTES = 1 << 20 };

struct snapshot {
    uint64_t stream_id;
    uint64_t pack_id;
    int source;
    int target;
    int error;
    uint64_t source_end;
    uint64_t block_count;
    uint8_t *chunks; /* headers and content, end to end */
    size_t chunks_bytes;
    size_t chunks_capacity;
    struct lapse_block block;
    uint8_t content[MOST_FILED_BYTES];
};

/* The content follows the header. */
static void emit(struct snapshot *snapshot, struct lapse_block *block)
{
    block->live = 0;
    lapse_block_seal(block, block + 1, block->length);
    if (!snapshot->error)
        snapshot->error = lapse_os_write(snapshot->target, block, HEADER_BYTES + (size_t)block->length);
    snapshot->block_count++;
}

static void begin_trace_block(struct snapshot *snapshot)
{
    snapshot->block = (struct lapse_block){ .kind = LAPSE_BLOCK_TRACE };
}

static void add_entry(struct snapshot *snapshot, enum lapse_entry_type type, struct lapse_wire_value first,
                      struct lapse_wire_value second)
{
    const struct lapse_wire_value values[] = { first, second };
    uint8_t *end = lapse_put_entry(snapshot->content + snapshot->block.length, type, values, 2);
    snapshot->block.length = (uint32_t)(end - snapshot->content);
}

/* It has a run of its own, so that the recording never takes it for a part of its folder. */
static void draft_opening(struct snapshot *snapshot)
{
    char run_id[LAPSE_RUN_ID_BYTES];
    lapse_run_id_fresh(run_id);
    struct lapse_wire_value command;
    size_t command_bytes;
    command.text = lapse_destination_command(&command_bytes);
    command.number = command_bytes;
    begin_trace_block(snapshot);
    add_entry(snapshot, LAPSE_ENTRY_PACK, lapse_wire_number(snapshot->pack_id), (struct lapse_wire_value){ 0 });
    add_entry(snapshot, LAPSE_ENTRY_RUN, lapse_wire_text(run_id, strlen(run_id)), command);
    add_entry(snapshot, LAPSE_ENTRY_SNAPSHOT, lapse_wire_number(snapshot->stream_id),
              lapse_wire_number(lapse_os_sample().wall_ns));
}

static size_t padded(size_t length)
{
    return HEADER_BYTES + (length + HEADER_BYTES - 1) / HEADER_BYTES * HEADER_BYTES;
}

/* Calls `visit` with each of the stream's chunks. */
static void each_chunk(struct snapshot *snapshot, const struct lapse_stream *stream,
                       void (*visit)(struct snapshot *, const struct lapse_chunk *))
{
    for (const struct lapse_lane *lane = lapse_recorder.lanes; lane; lane = lane->next)
        for (const struct lapse_chunk *chunk = lane->oldest_chunk; chunk && lane->stream == stream;
             chunk = chunk->newer)
            visit(snapshot, chunk);
}

static void count_chunk(struct snapshot *snapshot, const struct lapse_chunk *chunk)
{
    snapshot->chunks_capacity += chunk->bytes;
}

/* Acquire, paired with the release in lane_commit(). The other fields change only under the lock. */
static void copy_header(struct snapshot *snapshot, const struct lapse_chunk *chunk)
{
    const struct lapse_block *live = chunk->block;
    struct lapse_block *copy = (struct lapse_block *)(snapshot->chunks + snapshot->chunks_bytes);
    *copy = (struct lapse_block){ .kind = LAPSE_BLOCK_EVENTS,
                                  .stream = live->stream,
                                  .length = __atomic_load_n(&live->length, __ATOMIC_ACQUIRE),
                                  .last_ticks = live->last_ticks,
                                  .flags = live->flags,
                                  .lane = live->lane,
                                  .sequence = live->sequence,
                                  .first_ticks = live->first_ticks };
    snapshot->chunks_bytes += padded(copy->length);
}

static void copy_content(struct snapshot *snapshot, const struct lapse_chunk *chunk)
{
    struct lapse_block *copy = (struct lapse_block *)(snapshot->chunks + snapshot->chunks_bytes);
    memcpy(copy + 1, chunk->block + 1, copy->length);
    snapshot->chunks_bytes += padded(copy->length);
}

/* The lengths are taken first, so that all lanes stop at nearly one moment. */
static int copy_chunks(struct snapshot *snapshot, const struct lapse_stream *stream)
{
    each_chunk(snapshot, stream, count_chunk);
    if (snapshot->chunks_capacity && !(snapshot->chunks = lapse_os_map(snapshot->chunks_capacity)))
        return -ENOMEM;
    each_chunk(snapshot, stream, copy_header);
    snapshot->chunks_bytes = 0;
    each_chunk(snapshot, stream, copy_content);
    return 0;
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
        offset += padded(is_sound ? block->size : 0);
        if (!is_sound || block->stream != snapshot->stream_id || (block->live && block->kind == LAPSE_BLOCK_EVENTS) ||
            !block->length || block->length > MOST_FILED_BYTES ||
            !lapse_os_read_at(snapshot->source, snapshot->content, block->length, content_offset))
            continue;
        if (block->live || block->body_crc == lapse_block_body_crc(block, snapshot->content, block->length))
            emit(snapshot, block);
    }
}

static void emit_all(struct snapshot *snapshot)
{
    emit(snapshot, &snapshot->block);
    emit_filed_blocks(snapshot);
    for (size_t at = 0; at < snapshot->chunks_bytes;) {
        struct lapse_block *block = (struct lapse_block *)(snapshot->chunks + at);
        at += padded(block->length);
        emit(snapshot, block);
    }
    begin_trace_block(snapshot);
    snapshot->block.sequence = 1;
    add_entry(snapshot, LAPSE_ENTRY_PACK_END, lapse_wire_number(snapshot->pack_id),
              lapse_wire_number(snapshot->block_count + 1));
    emit(snapshot, &snapshot->block);
}

int lapse_snapshot_write(struct lapse_stream *stream, int descriptor)
{
    int source = lapse_stream_descriptor(stream);
    struct snapshot *snapshot = source < 0 ? NULL : lapse_os_map(sizeof *snapshot);
    if (!snapshot)
        return source < 0 ? source : -ENOMEM;
    snapshot->stream_id = stream->id;
    snapshot->pack_id = lapse_os_random();
    snapshot->source = source;
    snapshot->target = descriptor;
    lapse_stream_sample(stream);
    snapshot->source_end = __atomic_load_n(stream->end, __ATOMIC_RELAXED);
    snapshot->error = copy_chunks(snapshot, stream);
    draft_opening(snapshot);

    stream->users++;
    stream->snapshots++;
    lapse_state_release();
    emit_all(snapshot);
    lapse_state_reacquire();
    stream->snapshots--;
    lapse_stream_release(stream);

    int error = snapshot->error;
    lapse_os_unmap(snapshot->chunks, snapshot->chunks_capacity);
    lapse_os_unmap(snapshot, sizeof *snapshot);
    return error;
}

static int put_in_place(const char *draft, const char *path, char moved_to[LAPSE_PATH_BYTES])
{
    int lock = lapse_folder_lock(path);
    int error = lapse_folder_vacate(path, moved_to);
    if (!error && rename(draft, path) < 0)
        error = -errno;
    lapse_folder_unlock(lock);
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
    int result = lapse_path_beside(paths[0], path, suffix);
    if (!result && (result = lapse_os_file_open(&file, paths[0], O_CREAT | O_EXCL)) >= 0) {
        result = lapse_snapshot_write(stream, file.descriptor);
        lapse_os_file_close(&file);
        if (result || (result = put_in_place(paths[0], path, paths[1])))
            unlink(paths[0]);
    }
    lapse_os_unmap(paths, 2 * sizeof *paths);
    return result;
}
