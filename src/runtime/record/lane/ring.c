#include "runtime/record/lane/ring.h"

#include "runtime/record/lane/chunk.h"
#include "runtime/record/stream/stream.h"

static struct lapse_chunk *add_chunk(struct lapse_lane *lane)
{
    lapse_state_release();
    struct lapse_chunk *chunk = lapse_chunk_add(lane, lane->chunks.stream->ring.chunk_bytes);
    lapse_state_reacquire();
    return chunk;
}

/* The oldest chunk of the lane with the most, or NULL if no lane has more than the one that it is filling. */
static struct lapse_chunk *evict(struct lapse_lane *lane)
{
    struct lapse_lane_chunks *richest = &lane->chunks;
    for (struct lapse_lane *other = lapse_recorder.lanes; other; other = other->next)
        if (other->chunks.stream == lane->chunks.stream && other->chunks.count > richest->count)
            richest = &other->chunks;
    if (richest->count < 2)
        return NULL;
    struct lapse_chunk *chunk = richest->first;
    LAPSE_ASSERT(chunk != richest->current);
    richest->first = chunk->next;
    richest->count--;
    chunk->next = NULL;
    return chunk;
}

/* A new chunk while the ring has room, and after that an old one. */
static struct lapse_chunk *take_chunk(struct lapse_lane *lane)
{
    struct lapse_ring *ring = &lane->chunks.stream->ring;
    if (ring->chunks_left) {
        ring->chunks_left--;
        struct lapse_chunk *chunk = add_chunk(lane);
        if (chunk)
            return chunk;
        ring->chunks_left = 0;
    }
    return evict(lane);
}

/* A ring must always hold one list of the open ranges and spans, and every end since that list. Returns true if
 * overwriting `block` would break that, so that a new list must be written first. That happens about once a lap. */
static bool needs_open_ids(const struct lapse_ring *ring, const struct lapse_block *block)
{
    return block->length && (block == ring->open_ids_block || block->last_ticks >= ring->open_ids_ticks);
}

static void start_block(struct lapse_lane *lane, struct lapse_chunk *chunk)
{
    struct lapse_ring *ring = &lane->chunks.stream->ring;
    bool is_new = chunk != lane->chunks.current;
    bool lists_ids = !is_new || needs_open_ids(ring, chunk->block);
    if (lists_ids)
        ring->open_ids_block = chunk->block;
    lapse_chunk_start(lane, chunk, is_new, lists_ids ? &ring->open_ids_ticks : NULL);
}

/* Each live thread has one chunk on top of the ring's size. */
bool lapse_ring_attach(struct lapse_lane *lane)
{
    struct lapse_chunk *chunk = lane->thread.shares_ring ? take_chunk(lane) : NULL;
    if (!chunk && !(chunk = add_chunk(lane)))
        return false;
    start_block(lane, chunk);
    return true;
}

void lapse_ring_turn_over(struct lapse_lane *lane)
{
    struct lapse_chunk *chunk = take_chunk(lane);
    start_block(lane, chunk ? chunk : lane->chunks.current);
}
