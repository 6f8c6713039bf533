/* Keeps each lane's part of each counter, so that after a gap a checkpoint can put the total right.
 *
 * A counter's total is the value that it was last set to, plus what each lane has added since. A checkpoint restates
 * only its own lane's subtotal. Both tables are the caller's: `counters` for a process, and `subtotals` for a lane. */
#ifndef LAPSE_READ_NATIVE_JOIN_COUNTERS_H
#define LAPSE_READ_NATIVE_JOIN_COUNTERS_H

#include "tool/read/id_table.h"
#include "tool/read/native/join/emitter.h"

/* Follows a SET, ADD or CARRY record. */
void counters_change(struct id_table *counters, struct id_table *subtotals, struct emitter *emitter,
                     const struct lapse_record *record);

/* Follows a COUNTER record. */
void counters_restate(struct id_table *counters, struct id_table *subtotals, struct emitter *emitter,
                      const struct lapse_record *record);

/* Learns, from the checkpoint that opens these records, when each counter was last set. Other lanes may add to it
 * before the join reaches that checkpoint, and what they had added before the set no longer counts. */
void counters_preview(struct id_table *counters, struct emitter *emitter, struct lapse_cursor in);

#endif
