#include "runtime/record/stream/stream.h"

#include "runtime/os/memory.h"
#include "runtime/os/process.h"
#include "runtime/record/state.h"

#include <errno.h>

enum {
    RING_CHUNKS = 32,
    MOST_RING_CHUNKS = 4096,
    LEAST_RING_CHUNK_BYTES = 4 << 10,
    USUAL_RING_CHUNK_BYTES = 64 << 10,
    MOST_RING_CHUNK_BYTES = 8 << 20,
};

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most)
{
    return value < least ? least : value > most ? most : value;
}

/* Small chunks share a ring fairly between threads, but each is a mapping, of which a process may have few. */
static struct lapse_ring plan_ring(uint64_t bytes)
{
    uint64_t largest = clamp(bytes / MOST_RING_CHUNKS, USUAL_RING_CHUNK_BYTES, MOST_RING_CHUNK_BYTES);
    uint64_t chunk_bytes = clamp(bytes / RING_CHUNKS, LEAST_RING_CHUNK_BYTES, largest);
    chunk_bytes -= chunk_bytes % LAPSE_BLOCK_ALIGNMENT;
    return (
        struct lapse_ring){ .bytes = bytes, .chunk_bytes = (uint32_t)chunk_bytes, .chunks_left = bytes / chunk_bytes };
}

/* Without this, each forked child would hold one more descriptor than its parent. */
static void close_parent_stream(void)
{
    struct lapse_stream *stream = lapse_recorder.parent_stream;
    lapse_recorder.parent_stream = NULL;
    if (stream && !stream->file.is_run_file)
        lapse_os_file_close(&stream->file.os);
}

int lapse_stream_create(void)
{
    struct lapse_destination *destination = lapse_recorder.destination;
    LAPSE_ASSERT(lapse_state_is_locked() && destination && !lapse_recorder.stream);
    close_parent_stream();
    struct lapse_stream *stream = lapse_os_map(sizeof *stream);
    if (!stream)
        return -ENOMEM;
    stream->users = 1;
    stream->ring = plan_ring(destination->ring_bytes);
    stream->entries.file = &stream->file;
    struct lapse_os_clock_sync first = lapse_os_clock_sync();
    int error = lapse_stream_file_open(&stream->file, destination, lapse_recorder.process_id);
    if (error) {
        lapse_stream_release(stream);
        return error;
    }
    lapse_recorder.stream = stream;
    lapse_state_count_drops_in(&stream->file.status->status);
    lapse_entries_introduce(&stream->entries, destination, first);
    return 0;
}

struct lapse_stream *lapse_stream_current(void)
{
    struct lapse_recorder *recorder = &lapse_recorder;
    if (recorder->stream || !recorder->destination || recorder->failed_generation == recorder->generation)
        return recorder->stream;
    int error = lapse_stream_create();
    if (error) {
        recorder->failed_generation = recorder->generation;
        lapse_os_warn("can't record into %s: %s. The program runs on unrecorded.",
                      *recorder->destination->path ? recorder->destination->path : "memory",
                      lapse_stream_file_explain(error));
    }
    return recorder->stream;
}

void lapse_stream_retire(bool discard)
{
    struct lapse_stream *stream = lapse_recorder.stream;
    lapse_recorder.stream = NULL;
    lapse_state_count_drops_in(NULL);
    close_parent_stream();
    if (!stream)
        return;
    if (discard)
        lapse_stream_file_discard(&stream->file, stream->snapshots > 0);
    lapse_stream_file_unlock(&stream->file);
    lapse_stream_release(stream);
}

void lapse_stream_release(struct lapse_stream *stream)
{
    LAPSE_ASSERT(lapse_state_is_locked() && stream->users > 0);
    if (--stream->users)
        return;
    lapse_entries_close(&stream->entries);
    lapse_stream_file_close(&stream->file);
    lapse_os_unmap(stream, sizeof *stream);
}
