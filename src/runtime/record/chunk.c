/* Gives lanes their chunks, and deals with the full ones. */
#include "runtime/record/chunk.h"

#include "format/block.h"
#include "runtime/os/memory.h"
#include "runtime/record/checkpoint.h"
#include "runtime/record/definitions.h"
#include "runtime/record/threads.h"

enum {
    FIRST_CHUNK_BYTES = 16 << 10,
    CHUNK_BYTES = 256 << 10, /* stays in the second-level cache */
    /* A thread record, or an event with its plain attributes; and then an end. */
    SLACK_BYTES = LAPSE_THREAD_RECORD_BYTES + 64,
};

static struct lapse_chunk *spare_chunks;
static uint32_t spare_forks;

static struct lapse_chunk **spares(void)
{
    if (spare_forks != lapse_recorder.forks)
        spare_chunks = NULL;
    spare_forks = lapse_recorder.forks;
    return &spare_chunks;
}

static void put_aside(struct lapse_chunk *chunk)
{
    lapse_os_file_unmap(chunk->block, chunk->bytes);
    *chunk = (struct lapse_chunk){ .newer = *spares() };
    *spares() = chunk;
}

static struct lapse_chunk *add_chunk(struct lapse_stream *stream, uint32_t bytes)
{
    struct lapse_chunk *chunk = *spares();
    if (chunk)
        *spares() = chunk->newer;
    else if (!(chunk = lapse_os_keep(sizeof *chunk)))
        return NULL;
    *chunk = (struct lapse_chunk){ lapse_stream_add_live(stream, LAPSE_BLOCK_EVENTS, bytes), bytes, NULL };
    if (chunk->block)
        return chunk;
    put_aside(chunk);
    return NULL;
}

void lapse_chunk_seal(struct lapse_lane *lane)
{
    struct lapse_block *block = lane->block;
    block->last_ticks = lane->ticks;
    block->body_crc = lapse_block_body_crc(block, block + 1, (size_t)(lane->at - lane_content(lane)));
    /* Release: whoever reads the file and sees these flags sees what they vouch for. */
    __atomic_store_n(&block->flags, lane->block_flags | LAPSE_BLOCK_CHECKED | LAPSE_BLOCK_TIMED, __ATOMIC_RELEASE);
}

void lapse_chunk_reopen(struct lapse_lane *lane)
{
    if (lane->block && lane->block->flags & LAPSE_BLOCK_CHECKED)
        __atomic_store_n(&lane->block->flags, lane->block_flags & LAPSE_BLOCK_COMPLETE, __ATOMIC_SEQ_CST);
}

/* Whether reusing the chunk loses the last census, or ends that came after it. That is so about once a lap of a ring.
 */
static bool outdates_census(const struct lapse_lane *lane, const struct lapse_chunk *chunk)
{
    return lane->stream->ring_bytes && chunk->block->length &&
           (chunk == lane->chunk || chunk->block->last_ticks >= lane->stream->census_ticks ||
            chunk->block == lane->stream->census_block);
}

/* Makes `chunk` the lane's current one, which it may be already. The order of the stores is that of docs/format.md. */
static void start_block(struct lapse_lane *lane, struct lapse_chunk *chunk)
{
    bool takes_census = outdates_census(lane, chunk);
    struct lapse_checkpoint checkpoint = lapse_checkpoint_draft(lane, chunk->bytes / 4, takes_census);
    if (takes_census)
        lane->stream->census_block = chunk->block;
    if (chunk != lane->chunk) {
        *(lane->chunk ? &lane->chunk->newer : &lane->oldest_chunk) = chunk;
        lane->chunk = chunk;
        lane->chunk_count++;
    }
    struct lapse_block *block = lane->block = chunk->block;
    __atomic_store_n(&block->flags, 0, __ATOMIC_SEQ_CST);
    __atomic_store_n(&block->length, 0, __ATOMIC_SEQ_CST);
    __atomic_store_n(&block->lane, lane->number, __ATOMIC_SEQ_CST);
    __atomic_store_n(&block->sequence, lane->sequence++, __ATOMIC_SEQ_CST);
    lane->near_id = 0;
    block->first_ticks = lane->ticks;
    block->flags = lane->block_flags = checkpoint.is_complete ? LAPSE_BLOCK_COMPLETE : 0;
    lane_commit(lane, lapse_put_bytes(lane_content(lane), checkpoint.records, checkpoint.bytes));
    lane->limit = (uint8_t *)block + chunk->bytes - SLACK_BYTES;
    lapse_lane_reconsider(lane);
}

/* A new chunk while the ring has room, and after that the oldest of the lane with the most; or NULL if each has one. */
static struct lapse_chunk *take_from_ring(struct lapse_stream *stream, struct lapse_lane *lane)
{
    struct lapse_chunk *chunk = stream->ring_chunks_left ? add_chunk(stream, stream->ring_chunk_bytes) : NULL;
    stream->ring_chunks_left = chunk ? stream->ring_chunks_left - 1 : 0;
    if (chunk)
        return chunk;
    struct lapse_lane *richest = lane;
    for (struct lapse_lane *other = lapse_recorder.lanes; other; other = other->next)
        if (other->stream == stream && other->chunk_count > richest->chunk_count)
            richest = other;
    if (richest->chunk_count < 2)
        return NULL;
    chunk = richest->oldest_chunk;
    richest->oldest_chunk = chunk->newer;
    richest->chunk_count--;
    chunk->newer = NULL;
    return chunk;
}

static struct lapse_chunk *first_chunk(struct lapse_stream *stream, struct lapse_lane *lane)
{
    if (!stream->ring_bytes)
        return add_chunk(stream, FIRST_CHUNK_BYTES);
    struct lapse_chunk *chunk = lane->is_extra ? take_from_ring(stream, lane) : NULL;
    return chunk ? chunk : add_chunk(stream, stream->ring_chunk_bytes);
}

bool lapse_chunk_attach(struct lapse_lane *lane)
{
    struct lapse_os_shield shield;
    if (!lapse_state_lock(&shield))
        return false;
    struct lapse_stream *stream = lane->era == lapse_recorder.era ? lapse_stream_current() : NULL;
    struct lapse_chunk *chunk = stream ? first_chunk(stream, lane) : NULL;
    if (chunk) {
        stream->users++;
        lane->stream = stream;
        lane->number = stream->lane_count++;
        lane->thread_number = ++stream->thread_count;
        lane->sample_ticks = stream->sample_ticks;
        lane->sequence = lane->finished = lane->skew_ticks = 0;
        uint64_t now = lapse_os_ticks();
        lane->ticks = now > stream->first_ticks ? now : stream->first_ticks;
        start_block(lane, chunk);
    }
    lapse_state_unlock(&shield);
    return chunk != NULL;
}

static struct lapse_chunk *next_chunk(struct lapse_lane *lane)
{
    struct lapse_stream *stream = lane->stream;
    struct lapse_chunk *chunk = NULL;
    if (stream->ring_bytes && !(chunk = take_from_ring(stream, lane)))
        return lane->chunk;
    if (!chunk && lane->chunk->bytes < CHUNK_BYTES)
        chunk = add_chunk(stream, CHUNK_BYTES);
    if (chunk) {
        lapse_chunk_seal(lane);
        return chunk;
    }
    struct lapse_block header = *lane->block;
    header.length = (uint32_t)(lane->at - lane_content(lane));
    header.last_ticks = lane->ticks;
    header.flags = lane->block_flags | LAPSE_BLOCK_TIMED;
    lapse_stream_append(stream, header, lane_content(lane));
    return lane->chunk;
}

void lapse_chunk_turn_locked(struct lapse_lane *lane)
{
    start_block(lane, next_chunk(lane));
    if (lane->stream == lapse_recorder.stream)
        lapse_stream_define_names(lane->stream);
}

bool lapse_chunk_turn(struct lapse_lane *lane)
{
    uint64_t start = lapse_os_ticks();
    struct lapse_os_shield shield;
    if (!lapse_state_lock(&shield))
        return false;
    lapse_threads_refresh_name(lane);
    lapse_chunk_turn_locked(lane);
    lapse_state_unlock(&shield);
    uint8_t *out = lane_stamp(lane, lane->at, LAPSE_RECORD_STALL);
    uint64_t end = lane->ticks - lane->skew_ticks;
    lane_commit(lane, lapse_put_number(out, end > start ? end - start : 0));
    return true;
}

void lapse_chunk_disown(struct lapse_lane *lane)
{
    lane->stream = NULL;
    lane->oldest_chunk = lane->chunk = NULL;
    lane->chunk_count = 0;
    lane->block = NULL;
    lane->at = lane->limit = lane->fast_limit = NULL;
}

void lapse_chunk_detach(struct lapse_lane *lane)
{
    for (struct lapse_chunk *chunk = lane->oldest_chunk, *newer; chunk; chunk = newer) {
        newer = chunk->newer;
        put_aside(chunk);
    }
    if (lane->stream)
        lapse_stream_release(lane->stream);
    lapse_chunk_disown(lane);
}
