#include "runtime/record/stream/stream.h"

#include "runtime/os/memory.h"
#include "runtime/os/process.h"
#include "runtime/record/state.h"
#include "runtime/record/stream/eviction.h"

#include <errno.h>

enum {
    RING_CHUNKS = 32,
    MOST_RING_CHUNKS = 4096,
    LEAST_RING_CHUNK_BYTES = 4 << 10,
    USUAL_RING_CHUNK_BYTES = 64 << 10,
};

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most)
{
    return value < least ? least : value > most ? most : value;
}

/* Small chunks share a ring fairly between threads, but each is a mapping, of which a process may have few. */
static struct lapse_ring plan_ring(uint64_t bytes)
{
    uint64_t largest = clamp(bytes / MOST_RING_CHUNKS, USUAL_RING_CHUNK_BYTES, LAPSE_MAX_RING_CHUNK_BYTES);
    uint64_t chunk_bytes = clamp(bytes / RING_CHUNKS, LEAST_RING_CHUNK_BYTES, largest);
    chunk_bytes -= chunk_bytes % LAPSE_BLOCK_ALIGNMENT;
    return (struct lapse_ring){ .bytes = bytes,
                                .chunk_bytes = (uint32_t)chunk_bytes,
                                .bytes_left = (int64_t)clamp(bytes, 0, INT64_MAX / 2),
                                .checkpoint = bytes ? lapse_os_map(LAPSE_MAX_RING_CHUNK_BYTES) : NULL };
}

/* Without this, each forked child would hold one more descriptor than its parent. */
static void close_parent_stream(void)
{
    struct lapse_stream *stream = lapse_recorder.parent_stream;
    lapse_recorder.parent_stream = NULL;
    if (stream && !stream->file.is_run_file)
        lapse_os_file_close(&stream->file.os);
}

/* A stream that can't say what its clock is would be of no use, so then its file is removed. */
static int open_and_introduce(struct lapse_stream *stream, struct lapse_destination *destination)
{
    struct lapse_stream_file *file = stream->entries.file = &stream->file;
    lapse_timeline_start(&stream->entries.timeline);
    int error = lapse_stream_file_open(file, destination, lapse_recorder.process_id);
    if (error)
        return error;
    file->is_quiet = true;
    if (!lapse_entries_introduce(&stream->entries, destination)) {
        lapse_stream_file_discard(file, false);
        return file->error;
    }
    file->is_quiet = false;
    return 0;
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
    stream->file.os.descriptor = -1;
    stream->ring = plan_ring(destination->ring_bytes);
    int error = stream->ring.bytes && !stream->ring.checkpoint ? -ENOMEM : open_and_introduce(stream, destination);
    if (error) {
        lapse_stream_release(stream);
        return error;
    }
    lapse_recorder.stream = stream;
    lapse_state_count_drops_in(stream->file.status);
    if (stream->ring.bytes)
        lapse_eviction_join(&stream->file, destination);
    return 0;
}

struct lapse_stream *lapse_stream_current(void)
{
    struct lapse_recorder *recorder = &lapse_recorder;
    const struct lapse_destination *destination = recorder->destination;
    int error = recorder->stream || !destination ? 0 : lapse_stream_create();
    if (error && recorder->failed_generation != recorder->generation) {
        recorder->failed_generation = recorder->generation;
        lapse_os_warn("can't record into %s: %s. The program runs on%s.",
                      *destination->path ? destination->path : "memory", lapse_stream_file_explain(error),
                      destination->status ? ", and the trace counts the events that it loses" : " unrecorded");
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
    lapse_os_unmap(stream->ring.checkpoint, LAPSE_MAX_RING_CHUNK_BYTES);
    lapse_os_unmap(stream, sizeof *stream);
}
