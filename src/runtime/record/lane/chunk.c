#include "runtime/record/lane/chunk.h"

#include "format/block.h"
#include "runtime/os/memory.h"
#include "runtime/record/lane/checkpoint.h"
#include "runtime/record/lane/held.h"
#include "runtime/record/stream/stream.h"

_Static_assert(LAPSE_SLACK_BYTES >= 96 + 3 * LAPSE_READING_BYTES + LAPSE_THREAD_RECORD_BYTES,
               "the slack holds an event and a change of thread");

static void set_aside(struct lapse_lane_chunks *chunks, struct lapse_chunk *chunk)
{
    lapse_os_file_unmap(chunk->block, chunk->bytes);
    *chunk = (struct lapse_chunk){ .next = chunks->unused };
    chunks->unused = chunk;
}

struct lapse_chunk *lapse_chunk_add(struct lapse_lane *lane, uint32_t bytes)
{
    struct lapse_lane_chunks *chunks = &lane->chunks;
    struct lapse_chunk *chunk = chunks->unused;
    if (chunk)
        chunks->unused = chunk->next;
    else if (!(chunk = lapse_os_keep(sizeof *chunk)))
        return NULL;
    *chunk = (struct lapse_chunk){ .bytes = bytes };
    if ((chunk->block = lapse_stream_file_add_live(&chunks->stream->file, LAPSE_BLOCK_EVENTS, bytes, &chunk->offset)))
        return chunk;
    set_aside(chunks, chunk);
    return NULL;
}

static void empty_block(struct lapse_block *block)
{
    __atomic_store_n(&block->flags, 0, __ATOMIC_SEQ_CST);
    __atomic_store_n(&block->length, 0, __ATOMIC_SEQ_CST);
}

void lapse_chunk_discard(struct lapse_lane *lane, struct lapse_chunk *chunk)
{
    empty_block(chunk->block);
    lapse_os_file_discard_mapped(chunk->block + 1, chunk->bytes - sizeof *chunk->block);
    set_aside(&lane->chunks, chunk);
}

void lapse_chunk_start(struct lapse_lane *lane, struct lapse_chunk *chunk, bool is_new, uint64_t *open_ids_ticks)
{
    struct lapse_lane_chunks *chunks = &lane->chunks;
    struct lapse_writer *writer = &lane->writer;
    lapse_os_lock(&lane->lock);
    lapse_lane_refresh_name(&lane->thread);
    struct lapse_checkpoint checkpoint = lapse_checkpoint_make(lane, chunk->bytes, open_ids_ticks);
    if (is_new) {
        *(chunks->last ? &chunks->last->next : &chunks->first) = chunk;
        chunks->last = chunk;
        chunks->count++;
        chunks->bytes += chunk->bytes;
    }
    chunks->current = chunk;

    /* docs/format.md gives the order of these stores, on which a reader of a running trace relies. */
    struct lapse_block *block = writer->block = chunk->block;
    empty_block(block);
    __atomic_store_n(&block->lane, chunks->lane_number, __ATOMIC_SEQ_CST);
    __atomic_store_n(&block->sequence, chunks->sequence++, __ATOMIC_SEQ_CST);
    block->first_ticks = writer->ticks;
    block->flags = writer->block_flags = checkpoint.is_complete ? LAPSE_BLOCK_COMPLETE : 0;
    writer->near_id = 0;
    writer->limit = chunk->bytes - sizeof *block - LAPSE_SLACK_BYTES;
    writer_commit(writer, lapse_put_bytes(writer_content(writer), checkpoint.start, checkpoint.bytes));
    lapse_os_unlock(&lane->lock);
    lapse_lane_set_limits(lane);
}

struct lapse_block lapse_chunk_final_header(const struct lapse_lane *lane)
{
    const struct lapse_writer *writer = &lane->writer;
    return (struct lapse_block){ .kind = LAPSE_BLOCK_EVENTS,
                                 .stream = lane->chunks.stream->file.stream_id,
                                 .length = writer->length,
                                 .last_ticks = writer->ticks,
                                 .flags = writer->block_flags | LAPSE_BLOCK_TIMED,
                                 .lane = lane->chunks.lane_number,
                                 .sequence = lane->chunks.sequence - 1,
                                 .first_ticks = writer->block->first_ticks };
}

void lapse_chunk_close(struct lapse_lane *lane, bool with_checksum)
{
    const struct lapse_writer *writer = &lane->writer;
    struct lapse_block *block = writer->block;
    lapse_held_commit(lane);
    __atomic_store_n(&block->last_ticks, writer->ticks, __ATOMIC_RELAXED);
    if (with_checksum)
        block->body_crc = lapse_block_body_crc(block, block + 1, writer->length);
    uint32_t flags = writer->block_flags | LAPSE_BLOCK_TIMED | (with_checksum ? LAPSE_BLOCK_CHECKED : 0);
    /* Release: whoever reads the file and sees these flags sees what they vouch for. */
    __atomic_store_n(&block->flags, flags, __ATOMIC_RELEASE);
}

void lapse_chunk_reopen(struct lapse_lane *lane)
{
    struct lapse_block *block = lane->writer.block;
    if (block && block->flags & LAPSE_BLOCK_CHECKED)
        __atomic_store_n(&block->flags, lane->writer.block_flags, __ATOMIC_SEQ_CST);
}

void lapse_chunks_forget(struct lapse_lane *lane)
{
    struct lapse_lane_chunks *chunks = &lane->chunks;
    *chunks = (struct lapse_lane_chunks){ .unused = chunks->unused, .checkpoint = chunks->checkpoint };
    lapse_held_detach(lane, false);
    lane->writer.block = NULL;
    lane->writer.length = lane->writer.limit = 0;
    lapse_lane_set_limits(lane);
}

void lapse_chunks_detach(struct lapse_lane *lane)
{
    LAPSE_ASSERT(lapse_state_is_locked());
    for (struct lapse_chunk *chunk = lane->chunks.first, *next; chunk; chunk = next) {
        next = chunk->next;
        set_aside(&lane->chunks, chunk);
    }
    lapse_held_detach(lane, true);
    if (lane->chunks.stream)
        lapse_stream_release(lane->chunks.stream);
    lapse_chunks_forget(lane);
}
