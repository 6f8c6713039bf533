/* Writes the records of the one lane, with the context switches and checkpoints that they need. */
#ifndef LAPSE_EMBEDDED_LANE_H
#define LAPSE_EMBEDDED_LANE_H

#include "runtime/embedded/recorder.h"

/* Starts a block, with its checkpoint, leaving `room_bytes` free. */
void lapse_lane_open_block(size_t room_bytes);

/* Sends the current block and starts the next. */
void lapse_lane_next_block(size_t room_bytes);

/* Writes the attributes of `event`, which may be NULL, then a timed record of a coded kind, up to its first value,
 * which is unsigned. If the record opens `scope`, its time and attributes are stored there. */
void lapse_lane_record(enum lapse_record_kind kind, const struct lapse_event *event, uint32_t value,
                       struct lapse_open_scope *scope);

/* For the heap-only tier: writes just the attributes, and returns the `dt` of the record that the caller writes next.
 */
uint64_t lapse_lane_prepare(enum lapse_record_kind kind, const struct lapse_event *event);

/* Gives the context's name again, as it has changed. */
void lapse_lane_rename(unsigned context);

/* The attributes other than the name, which only the heap-only tier has. Returns the most bytes that they take, which
 * is within `room_bytes`, and writes them if asked. */
#ifdef LAPSE_TIER_HEAP
size_t lapse_lane_attributes(const struct lapse_event *event, size_t room_bytes, bool write);
#else
#define lapse_lane_attributes(event, room_bytes, write) ((void)(room_bytes), (size_t)0)
#endif

#endif
