/* What each kind of timed record means. */
#ifndef LAPSE_READ_NATIVE_JOIN_RECORDS_H
#define LAPSE_READ_NATIVE_JOIN_RECORDS_H

#include "tool/read/native/join/state.h"

/* Whether other lanes care when the record is followed, as they do with a counter, and don't with a mark. */
bool record_is_shared(const struct lane_state *lane, const struct lapse_record *record);

/* Follows a record, whose moment and attributes the emitter has. Returns false if it makes no sense. */
bool record_follow(struct process_state *process, struct lane_state *lane, const struct lapse_record *record);

/* Follows one edge of a run, likewise. */
void edge_follow(struct process_state *process, struct lane_state *lane, const struct scope_edge *edge);

#endif
