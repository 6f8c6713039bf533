/* Writes the records of the one lane, with the context switches and checkpoints that they need. */
#ifndef LAPSE_EMBEDDED_LANE_H
#define LAPSE_EMBEDDED_LANE_H

#include "runtime/embedded/recorder.h"

/* Starts a block, with its checkpoint, leaving `room_bytes` free. */
void lapse_lane_open_block(size_t room_bytes);

/* Sends the current block and starts the next. */
void lapse_lane_turn(size_t room_bytes);

/* Writes the attributes of `note`, which may be NULL, then a record at the present time, up to its first value. Its
 * other values may follow. If the record opens `scope`, that learns its time and attributes. */
void lapse_lane_record(enum lapse_record_kind code, const struct lapse_event *note, uint32_t value,
                       struct lapse_open_scope *scope);

/* Gives the context's name again, as it has changed. */
void lapse_lane_rename(unsigned context);

/* The attributes other than the name, which only the heap-only tier has. Returns the most bytes that they take, which
 * is within `room_bytes`, and writes them if asked. */
#ifdef LAPSE_TIER_HEAP
size_t lapse_lane_attributes(const struct lapse_event *note, size_t room_bytes, bool write);
#else
#define lapse_lane_attributes(note, room_bytes, write) ((void)(room_bytes), (size_t)0)
#endif

#endif
