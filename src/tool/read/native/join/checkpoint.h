/* Picks a lane up at its first block, or after a gap, and brings what is open into line with the checkpoint there. */
#ifndef LAPSE_READ_NATIVE_JOIN_CHECKPOINT_H
#define LAPSE_READ_NATIVE_JOIN_CHECKPOINT_H

#include "tool/read/native/join/state.h"

/* Adds to the model any loss before the CHECKPOINT record that the cursor is at. Call it before the lane waits there,
 * since other lanes then go on through the time of the loss. */
void checkpoint_note_loss(struct process_state *process, struct lane_state *lane);

/* The cursor is at the CHECKPOINT record that opens a block. Returns false if what follows is malformed. */
bool checkpoint_resume(struct process_state *process, struct lane_state *lane);

/* At a lane's end: if its last events were not read, discards the scopes that it has open, which may have ended. */
void checkpoint_end_lane(struct process_state *process, struct lane_state *lane);

#endif
