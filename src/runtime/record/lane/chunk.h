/* A lane's chunks: adding them, and starting and closing the blocks that they hold.
 * These are for the lane's own thread, uninterrupted; or for the holder of the recorder's lock, once that has ended. */
#ifndef LAPSE_RECORD_LANE_CHUNK_H
#define LAPSE_RECORD_LANE_CHUNK_H

#include "runtime/record/lane/lane.h"

/* Adds a chunk to the stream's file, for the lane to start a block in. Returns NULL if it can't. It writes to the file,
 * so it must be called with no lock. */
struct lapse_chunk *lapse_chunk_add(struct lapse_lane *lane, uint32_t bytes);

/* Empties a chunk that no lane has, and gives back its space. */
void lapse_chunk_discard(struct lapse_lane *lane, struct lapse_chunk *chunk);

/* Starts the lane's next block with a checkpoint, in a chunk that is new to the lane, or one that it has already.
 * `open_ids_ticks` is for lapse_checkpoint_make(). */
void lapse_chunk_start(struct lapse_lane *lane, struct lapse_chunk *chunk, bool is_new, uint64_t *open_ids_ticks);

/* The header that the current block has once it is full, but for its checksums. */
struct lapse_block lapse_chunk_final_header(const struct lapse_lane *lane);

/* Marks the current block as full. With a checksum it needs no copy to be checked. */
void lapse_chunk_close(struct lapse_lane *lane, bool with_checksum);

/* Lets a block that was closed with a checksum take records again. */
void lapse_chunk_reopen(struct lapse_lane *lane);

/* Parts the lane from its stream, if it has one. Needs the recorder's lock. */
void lapse_chunks_detach(struct lapse_lane *lane);

/* Forgets the chunks of a lane that a fork has copied. They are the parent's. */
void lapse_chunks_forget(struct lapse_lane *lane);

#endif
