/* A chunk is a live block of events, mapped from the stream's file.
 *
 * A lane's first is small, and stays where it is once full. Its second is used again and again, and appended to the
 * file each time. In a ring nothing is appended: a lane takes the oldest chunk of whichever lane has the most. */
#ifndef LAPSE_RECORD_CHUNK_H
#define LAPSE_RECORD_CHUNK_H

#include "runtime/record/lane.h"

struct lapse_chunk {
    struct lapse_block *block;
    uint32_t bytes; /* with the header */
    struct lapse_chunk *newer;
};

/* These two take the recorder's lock. */

/* Joins the lane to the recorder's stream, with a first chunk. */
bool lapse_chunk_attach(struct lapse_lane *lane);

/* Starts the lane's next block, and records how long that took. Returns false only if the thread holds the lock. */
bool lapse_chunk_turn(struct lapse_lane *lane);

/* The rest need it, and a lane that no other thread is using. */

void lapse_chunk_turn_locked(struct lapse_lane *lane);

/* Parts the lane from its stream, if it has one. */
void lapse_chunk_detach(struct lapse_lane *lane);

/* Forgets the chunks of a lane that a fork has copied. They are the parent's. */
void lapse_chunk_disown(struct lapse_lane *lane);

/* Gives the current chunk its checksum. It must be reopened before it takes another record. */
void lapse_chunk_seal(struct lapse_lane *lane);
void lapse_chunk_reopen(struct lapse_lane *lane);

#endif
