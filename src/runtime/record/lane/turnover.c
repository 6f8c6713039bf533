/* A lane's first chunk is small, so that a thread with few events costs little, and it stays where it is once full.
 * Later ones are used again and again, since fresh pages would cost more than the clock does, so each full block must
 * be appended to the file. The thread hands it to `lapse record` and goes on in a spare chunk; or, if it has none,
 * appends the block itself. Neither way takes the recorder's lock. A ring appends nothing: see ring.h. */
#include "runtime/record/lane/turnover.h"

#include "runtime/record/lane/chunk.h"
#include "runtime/record/lane/held.h"
#include "runtime/record/lane/ring.h"
#include "runtime/record/lane/usage.h"
#include "runtime/record/stream/stream.h"

enum {
    FIRST_CHUNK_BYTES = 16 << 10,
    CHUNK_BYTES = 256 << 10, /* stays in the second-level cache */
    /* Enough to outlast a late `lapse record` by several milliseconds of a tight loop. */
    MOST_LANE_CHUNKS = 10,
    MOST_SPARE_CHUNKS = 256, /* in a process */
};

static bool start_in_new_chunk(struct lapse_lane *lane, uint32_t bytes)
{
    struct lapse_chunk *chunk = lapse_chunk_add(lane, bytes);
    if (chunk && lane->chunks.current)
        lapse_chunk_close(lane, true);
    if (chunk)
        lapse_chunk_start(lane, chunk, true, NULL);
    return chunk != NULL;
}

/* Needs the lock, and releases it meanwhile. */
static bool start_first_block(struct lapse_lane *lane)
{
    if (lane->chunks.stream->ring.bytes)
        return lapse_ring_attach(lane);
    lapse_state_release();
    bool is_started = start_in_new_chunk(lane, FIRST_CHUNK_BYTES);
    lapse_state_reacquire();
    return is_started;
}

bool lapse_lane_attach(struct lapse_lane *lane)
{
    struct lapse_os_uninterrupted saved;
    if (!lapse_state_lock(&saved))
        return false;
    struct lapse_stream *stream =
        lane->settings.generation == lapse_recorder.generation ? lapse_stream_current() : NULL;
    if (stream) {
        stream->users++;
        lane->chunks.stream = stream;
        lane->writer = (struct lapse_writer){ .mistakes = lane->writer.mistakes };
        lapse_usage_restart(lane);
        lapse_lane_follow_clock(lane);
        uint64_t now = writer_now(&lane->writer), first_ticks = stream->entries.timeline.first_ticks;
        lane->writer.ticks = now > first_ticks ? now : first_ticks;
        lane->chunks.lane_number = stream->lane_count++;
        lane->thread.number = ++stream->thread_count;
        if (!start_first_block(lane))
            lapse_chunks_detach(lane);
    }
    lapse_state_unlock(&saved);
    return lane->writer.block != NULL;
}

/* Acquire, paired with `lapse record`'s write of the flag: it has finished reading the chunk. */
static struct lapse_chunk *find_copied(const struct lapse_lane *lane)
{
    for (struct lapse_chunk *chunk = lane->chunks.first; chunk; chunk = chunk->next)
        if (chunk != lane->chunks.current && chunk->bytes == CHUNK_BYTES &&
            __atomic_load_n(&chunk->block->flags, __ATOMIC_ACQUIRE) & LAPSE_BLOCK_COPIED)
            return chunk;
    return NULL;
}

static struct lapse_chunk *add_spare(struct lapse_lane *lane)
{
    atomic_uint *spares = &lane->chunks.stream->spare_chunks;
    if (lane->chunks.count >= MOST_LANE_CHUNKS || *spares >= MOST_SPARE_CHUNKS)
        return NULL;
    ++*spares;
    return lapse_chunk_add(lane, CHUNK_BYTES);
}

/* A chunk that finds the queue full simply stays in the file, like one that `lapse record` never gets to. */
static bool hand_over(struct lapse_lane *lane)
{
    const struct lapse_stream_file *file = &lane->chunks.stream->file;
    /* Another process would not be bound by this one's limit. */
    if (!file->queue || lapse_os_file_size_limit() != UINT64_MAX)
        return false;
    struct lapse_chunk *copied = find_copied(lane);
    struct lapse_chunk *spare = copied ? copied : add_spare(lane);
    if (!spare)
        return false;
    lapse_chunk_close(lane, false);
    lapse_queue_put(file->queue, (struct lapse_full_chunk){ .stream_id = file->stream_id,
                                                            .offset = lane->chunks.current->offset,
                                                            .process_id = file->process_id });
    lapse_chunk_start(lane, spare, !copied, NULL);
    return true;
}

static void turn_over_in_file(struct lapse_lane *lane)
{
    struct lapse_chunk *full = lane->chunks.current;
    if (full->bytes < CHUNK_BYTES ? start_in_new_chunk(lane, CHUNK_BYTES) : hand_over(lane))
        return;
    /* If this fails the block is lost, and the next checkpoint's count tells a reader how many events it held. */
    lapse_stream_file_append(&lane->chunks.stream->file, lapse_chunk_final_header(lane), writer_content(&lane->writer));
    lapse_chunk_start(lane, full, false, NULL);
}

bool lapse_lane_turn_over(struct lapse_lane *lane)
{
    if (lapse_state_is_locked())
        return false;
    lapse_held_commit(lane);
    /* The clock may have jumped since the last record, and the gap may need a reading. */
    uint64_t start = lapse_usage_reach(lane, writer_now(&lane->writer), LAPSE_MOMENT_AFTER, 0, 0);
    struct lapse_stream *stream = lane->chunks.stream;
    struct lapse_os_uninterrupted saved;
    lapse_os_uninterrupted_begin(&saved);
    if (stream->ring.bytes) {
        lapse_chunk_close(lane, true);
        lapse_state_reacquire();
        lapse_ring_turn_over(lane);
        lapse_state_release();
    } else {
        turn_over_in_file(lane);
    }
    /* The disk may have room again for the names that found none. */
    if (stream->entries.is_behind) {
        lapse_state_reacquire();
        if (stream == lapse_recorder.stream)
            lapse_entries_define_names(&stream->entries);
        lapse_state_release();
    }
    lapse_os_uninterrupted_end(&saved);

    struct lapse_writer *writer = &lane->writer;
    uint64_t dt = lapse_usage_end_stall(lane, start);
    WRITER_PUT(writer, writer_next(writer), LAPSE_RECORD_STALL, dt,
               lapse_wire_number(writer->ticks > start ? writer->ticks - start : 0));
    return true;
}
