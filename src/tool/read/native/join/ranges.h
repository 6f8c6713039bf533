/* The ranges and spans that are open in a process. Any lane may end one, and only ends that have a start are passed
 * on. Here, *range* means either. */
#ifndef LAPSE_READ_NATIVE_JOIN_RANGES_H
#define LAPSE_READ_NATIVE_JOIN_RANGES_H

#include "tool/read/id_table.h"
#include "tool/read/native/join/cursor.h"
#include "tool/read/native/join/emitter.h"

/* Those that one lane started. Zero-initialise it. */
struct lane_ranges {
    GQueue open;
    uint32_t resumptions; /* counts the checkpoints at which the lane has been picked up */
};

/* A range's end that came before its start, as it may when two cores' clocks are a little apart. */
struct early_end {
    uint64_t id;
    int64_t time_ns;
    uint64_t *counted_in;
};

/* Zero-initialise it. */
struct range_table {
    struct id_table by_id[2]; /* ranges, then spans: one of each may have the same id */
    GQueue by_age;            /* all of them, starting with the one that was least recently known to be open */
    struct id_table id_lists; /* by stream: its latest list of open ids */
    struct early_end early_ends[16];
    size_t early_end_count;
};

void ranges_reset(struct range_table *ranges);

/* Follows a RANGE_START or SPAN_NEW record, or the OPEN_RANGE or OPEN_SPAN that restates one. */
void ranges_start(struct range_table *ranges, struct lane_ranges *lane, struct emitter *emitter,
                  const struct lapse_record *record);
/* These take the stream's own ids. `worst_gap` may explain an end that has no start. */
void ranges_end(struct range_table *ranges, struct emitter *emitter, uint64_t id, enum gap_cause worst_gap);
void ranges_amend_span(struct range_table *ranges, struct emitter *emitter, uint64_t id);
void ranges_close_span(struct range_table *ranges, struct emitter *emitter, uint64_t id);
/* Follows an OPEN_IDS record. */
void ranges_keep_id_list(struct range_table *ranges, const struct emitter *emitter, const struct lapse_record *record);

/* After a checkpoint: ends what the lane had open, if the checkpoint did not restate it. */
void ranges_end_unrestated(struct range_table *ranges, struct lane_ranges *lane, struct emitter *emitter,
                           enum gap_cause gap);
/* Searches the blocks that the cursor has just skipped for the ends of what other lanes have open. */
void ranges_search_skipped(struct range_table *ranges, const struct lane_ranges *lane, struct emitter *emitter,
                           const struct lane_cursor *cursor, struct loader *loader);
/* At the end of a process: discards what a list of open ids shows to have ended, though a ring lost the end. */
void ranges_end_unlisted(struct range_table *ranges, struct emitter *emitter);

#endif
