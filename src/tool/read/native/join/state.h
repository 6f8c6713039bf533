/* The parts of the join, put together: what it keeps for a process, and for each of its lanes.
 * Each part is changed only by its own file. The files that include this one hand each record to the right part. */
#ifndef LAPSE_READ_NATIVE_JOIN_STATE_H
#define LAPSE_READ_NATIVE_JOIN_STATE_H

#include "tool/read/native/join/counters.h"
#include "tool/read/native/join/ranges.h"
#include "tool/read/native/join/threads.h"

struct process_state {
    struct emitter emitter;
    struct loader loader; /* for a look at a block that no cursor is in */
    struct thread_table threads;
    struct range_table ranges;
    struct id_table counters;
    bool has_several_streams;
};

/* A lane's next record, as far as it decides the lane's place in the queue. */
struct next_record {
    int64_t time_ns;
    enum lapse_record_kind kind;
    uint64_t lock_step;
};

struct lane_state {
    struct lane_cursor cursor;
    struct lane_writers writers;
    struct lane_ranges ranges;
    struct id_table subtotals;
    struct next_record next;
    bool has_begun; /* it has been picked up at a checkpoint */
    uint8_t cut;    /* the `enum lapse_cut` that applies to its next end or interval, plus one; or 0 */
    bool is_minor;  /* its stream is not the largest of its process */
};

/* Of a LOCK record; 0 for any other. */
static inline uint64_t lock_step_of(const struct lapse_record *record)
{
    return record->kind == LAPSE_RECORD_LOCK ? record->values[2].number & ~(uint64_t)LAPSE_STEP_EXCUSED : 0;
}

/* Makes the cursor's moment the emitter's. */
static inline void emit_from(struct emitter *emitter, const struct lane_cursor *cursor)
{
    emitter->stream = cursor->stream;
    emitter->ticks = cursor->ticks;
    emitter->time_ns = cursor->time_ns;
}

/* Makes the lane's thread the emitter's, even if no record has named one, and returns its stack. */
static inline struct scope_stack *select_lane_thread(struct process_state *process, struct lane_state *lane)
{
    if (G_UNLIKELY(!lane->writers.current))
        threads_attach(&process->threads, &lane->writers, &process->emitter, lane->writers.last_number, 0);
    return thread_select(lane->writers.current, &process->emitter);
}

#endif
