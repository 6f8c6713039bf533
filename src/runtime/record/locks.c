/* The steps of the program's own locks. A wait or hold that began in the recording gets its true end, even during a
 * pause or outside the capture range, so each lane remembers which locks it is in. */
#include "runtime/record/lane.h"

static uint64_t *find(struct lapse_lane *lane, uint64_t id)
{
    for (uint32_t i = lane->lock_count; i-- > 0;)
        if (lane->locks[i] == id)
            return &lane->locks[i];
    return NULL;
}

static void forget(struct lapse_lane *lane, uint64_t *entry)
{
    for (const uint64_t *last = &lane->locks[--lane->lock_count]; entry < last; entry++)
        entry[0] = entry[1];
}

/* The oldest entry makes way: it may be of a lock that another thread has released. */
static void follow(struct lapse_lane *lane, uint64_t *entry, uint64_t id, enum lapse_lock_step step)
{
    if (step == LAPSE_STEP_ACQUIRE_START || (step == LAPSE_STEP_SUCCESS && !entry)) {
        if (lane->lock_count == LAPSE_FOLLOWED_LOCKS)
            forget(lane, lane->locks);
        lane->locks[lane->lock_count++] = id;
    } else if (entry && step != LAPSE_STEP_SUCCESS) {
        forget(lane, entry);
    }
}

/* It asks only once whether the step is wanted, since another thread may close the capture range at any moment. */
LAPSE_NOINLINE static struct lapse_lane *open_slowly(struct lapse_lane *taken, lapse_label name, uint64_t id)
{
    struct lapse_lane *lane = lapse_lane_enter(taken);
    bool is_due = lane ? lapse_lane_wants(lane, name) || (lane->mode != LAPSE_MODE_OFF && find(lane, id))
                       : !(name & LAPSE_LABEL_EXCLUDED);
    if (lane && is_due && name && lapse_lane_make_room(lane))
        return lane;
    /* A step that meets the end of its recording is no loss to the next. */
    if (is_due && (!lane || lane->epoch == atomic_load_explicit(lane->watch, memory_order_relaxed)))
        lapse_state_drop();
    if (!(name & LAPSE_LABEL_EXCLUDED) && atomic_load_explicit(&lapse_recorder.whole_era, memory_order_relaxed))
        atomic_store_explicit(&lapse_recorder.whole_era, 0, memory_order_relaxed);
    if (lane)
        lane_give_back(lane);
    return NULL;
}

void lapse_record_lock(lapse_label name, uint64_t id, enum lapse_lock_step step)
{
    struct lapse_lane *lane = lane_take();
    if (LAPSE_UNLIKELY(!lane_is_fast(lane) || !label_is_plain(name)) && !(lane = open_slowly(lane, name, id)))
        return;
    uint64_t *entry = find(lane, id);
    bool is_excused = !entry && step > LAPSE_STEP_ACQUIRE_START &&
                      atomic_load_explicit(&lapse_recorder.whole_era, memory_order_relaxed) != lane->era;
    follow(lane, entry, id, step);
    uint8_t *out = lapse_put_number(lane_stamp(lane, lane->at, LAPSE_RECORD_LOCK), name & LAPSE_LABEL_ID);
    lane_commit(lane, lapse_put_number(lapse_put_number(out, id), step | (is_excused ? LAPSE_STEP_EXCUSED : 0)));
    lane->finished++;
    lane_close(lane);
}
