/* Decides when a lane's thread is read (meter.h), and writes each reading just before the record that ends its gap.
 *
 * An event takes a reading if the thread has had none for a period. So every long gap ends with one, and began within a
 * period of one, and a thread that keeps its core is read once a period at most. Shorter sleeps are found by chance at
 * first. The place where one was found is then read after each gap, for as long as that goes on finding sleeps. */
#ifndef LAPSE_RECORD_LANE_USAGE_H
#define LAPSE_RECORD_LANE_USAGE_H

#include "runtime/record/lane/lane.h"

/* Which time a record gets, when a reading comes before it. */
enum lapse_moment {
    LAPSE_MOMENT_AFTER,  /* it opens something, which the reading is to stay out of */
    LAPSE_MOMENT_BEFORE, /* it closes something. If the reading loses the core, that wait still counts in it */
    LAPSE_MOMENT_GIVEN,  /* its time is the caller's, whatever happens */
};

/* For the recording that is about to start. Needs the recorder's lock. */
void lapse_usage_choose(bool takes_readings);
bool lapse_usage_is_chosen(void);

/* For a lane that has a new stream or a new thread. Its next event takes the first reading. Needs that lock too. */
void lapse_usage_restart(struct lapse_lane *lane);

/* Returns the time for the record. Any `pending_bytes` of attributes are still at writer_next() afterwards. */
uint64_t lapse_usage_reach(struct lapse_lane *lane, uint64_t ticks, enum lapse_moment moment, uint32_t place,
                           size_t pending_bytes);

/* As lane_advance_to(), but with a reading first if one is due. `*out` is where the record goes, after its attributes,
 * and may change. `place` tells this event's place in the program from others: a label will do. */
LAPSE_INLINE uint64_t lane_reach(struct lapse_lane *lane, uint8_t **out, uint64_t ticks, enum lapse_moment moment,
                                 uint32_t place)
{
    struct lapse_writer *writer = &lane->writer;
    if (!writer_is_quiet(writer, ticks)) {
        size_t pending_bytes = (size_t)(*out - writer_next(writer));
        ticks = lapse_usage_reach(lane, ticks, moment, place, pending_bytes);
        *out = writer_next(writer) + pending_bytes;
    }
    uint64_t dt = ticks - writer->ticks;
    writer->ticks = ticks;
    return dt;
}

LAPSE_INLINE uint64_t lane_reach_now(struct lapse_lane *lane, uint8_t **out, uint32_t label)
{
    return lane_reach(lane, out, writer_now(&lane->writer), LAPSE_MOMENT_AFTER, ~label);
}

/* Opens a new block with a reading of the turnover that began at `start`. Moves the lane's time to the present, and
 * returns the step for the stall's own record. */
uint64_t lapse_usage_end_stall(struct lapse_lane *lane, uint64_t start);

/* At a switch of fibers, the thread leaves one lane and goes on in another. Either may be lapse_no_lane. The time for
 * which a lane is suspended counts as blocked. */
void lapse_usage_suspend(struct lapse_lane *lane);
void lapse_usage_resume(struct lapse_lane *lane);

#endif
