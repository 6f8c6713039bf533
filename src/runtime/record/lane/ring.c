#include "runtime/record/lane/ring.h"

#include "runtime/record/lane/checkpoint.h"
#include "runtime/record/lane/chunk.h"
#include "runtime/record/stream/stream.h"

/* What the lane's next block needs. */
struct block_plan {
    bool lists_ids;
    uint32_t chunk_bytes;
};

/* A checkpoint may take half of its chunk, so this leaves a margin over the estimate. */
enum { CHUNK_TO_CHECKPOINT = 3 };

/* Each live thread has one chunk on top of the ring's size, however large that has to be. */
static struct block_plan plan_block(struct lapse_lane *lane, bool lists_ids)
{
    struct lapse_ring *ring = &lane->chunks.stream->ring;
    uint64_t wanted = CHUNK_TO_CHECKPOINT * lapse_checkpoint_estimate(lane, lists_ids);
    uint32_t bytes = ring->chunk_bytes;
    while (bytes < wanted && bytes < LAPSE_MAX_RING_CHUNK_BYTES)
        bytes = 2 * bytes < LAPSE_MAX_RING_CHUNK_BYTES ? 2 * bytes : LAPSE_MAX_RING_CHUNK_BYTES;
    uint32_t growth_bytes = bytes - ring->chunk_bytes;
    if (growth_bytes > lane->chunks.growth_bytes) {
        ring->bytes_left += growth_bytes - lane->chunks.growth_bytes;
        lane->chunks.growth_bytes = growth_bytes;
    }
    return (struct block_plan){ lists_ids, bytes };
}

static struct lapse_chunk *add_chunk(struct lapse_lane *lane, uint32_t bytes)
{
    struct lapse_ring *ring = &lane->chunks.stream->ring;
    ring->bytes_left -= bytes;
    lapse_state_release();
    struct lapse_chunk *chunk = lapse_chunk_add(lane, bytes);
    lapse_state_reacquire();
    ring->is_file_full |= !chunk;
    return chunk;
}

static uint64_t spare_bytes(const struct lapse_lane_chunks *chunks)
{
    return chunks->count > 1 ? chunks->bytes : 0;
}

/* The oldest chunk of the lane with the most bytes, or NULL if no lane has more than the one that it is filling. */
static struct lapse_chunk *evict(struct lapse_lane *lane)
{
    struct lapse_lane_chunks *richest = &lane->chunks;
    for (struct lapse_lane *other = lapse_recorder.lanes; other; other = other->next)
        if (other->chunks.stream == lane->chunks.stream && spare_bytes(&other->chunks) > spare_bytes(richest))
            richest = &other->chunks;
    if (!spare_bytes(richest))
        return NULL;
    struct lapse_chunk *chunk = richest->first;
    LAPSE_ASSERT(chunk != richest->current);
    richest->first = chunk->next;
    richest->count--;
    richest->bytes -= chunk->bytes;
    chunk->next = NULL;
    return chunk;
}

/* A ring must always hold one list of the open ranges and spans, and every end since that list. Returns true if
 * overwriting `block` would break that, so that a new list must be written first. That happens about once a lap. */
static bool needs_open_ids(const struct lapse_ring *ring, const struct lapse_block *block)
{
    return block->length && (block == ring->open_ids_block || block->last_ticks >= ring->open_ids_ticks);
}

/* A new chunk while the ring has room, and after that an old one; or NULL. An old one that is too small is given up
 * for its space. Only a larger chunk ever takes that space, so the file stops growing. */
static struct lapse_chunk *take_chunk(struct lapse_lane *lane, struct block_plan *plan)
{
    struct lapse_ring *ring = &lane->chunks.stream->ring;
    for (;;) {
        bool has_room = ring->bytes_left >= ring->chunk_bytes && !ring->is_file_full;
        struct lapse_chunk *chunk = has_room ? add_chunk(lane, plan->chunk_bytes) : NULL;
        if (chunk || !(chunk = evict(lane)))
            return chunk;
        if (!plan->lists_ids && needs_open_ids(ring, chunk->block))
            *plan = plan_block(lane, true);
        if (chunk->bytes >= plan->chunk_bytes || ring->is_file_full)
            return chunk;
        ring->bytes_left += chunk->bytes;
        lapse_chunk_discard(lane, chunk);
    }
}

static void start_block(struct lapse_lane *lane, struct lapse_chunk *chunk, bool lists_ids)
{
    struct lapse_ring *ring = &lane->chunks.stream->ring;
    if (lists_ids)
        ring->open_ids_block = chunk->block;
    lapse_chunk_start(lane, chunk, chunk != lane->chunks.current, lists_ids ? &ring->open_ids_ticks : NULL);
}

bool lapse_ring_attach(struct lapse_lane *lane)
{
    struct block_plan plan = plan_block(lane, false);
    struct lapse_chunk *chunk = lane->thread.shares_ring ? take_chunk(lane, &plan) : NULL;
    if (!chunk) {
        struct lapse_ring *ring = &lane->chunks.stream->ring;
        ring->bytes_left += ring->chunk_bytes;
        chunk = add_chunk(lane, plan.chunk_bytes);
    }
    if (chunk)
        start_block(lane, chunk, plan.lists_ids);
    return chunk != NULL;
}

void lapse_ring_turn_over(struct lapse_lane *lane)
{
    struct block_plan plan = plan_block(lane, false);
    struct lapse_chunk *current = lane->chunks.current, *chunk = take_chunk(lane, &plan);
    if (!chunk) {
        plan = plan_block(lane, true);
        if (current->bytes < plan.chunk_bytes && !lane->chunks.stream->ring.is_file_full)
            chunk = add_chunk(lane, plan.chunk_bytes);
    }
    start_block(lane, chunk ? chunk : current, plan.lists_ids);
}
