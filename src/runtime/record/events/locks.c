/* The steps of the program's own locks. A wait or hold that began in the recording gets its true end, even during a
 * pause or outside the capture range, so each lane follows the locks that its thread is in. */
#include "runtime/record/events/attributes.h"

static uint64_t *find(struct lapse_followed_locks *locks, uint64_t id)
{
    for (uint32_t i = locks->count; i-- > 0;)
        if (locks->ids[i] == id)
            return &locks->ids[i];
    return NULL;
}

static void forget(struct lapse_followed_locks *locks, uint64_t *entry)
{
    for (const uint64_t *last = &locks->ids[--locks->count]; entry < last; entry++)
        entry[0] = entry[1];
}

/* When the list is full its oldest entry makes way, since that may be of a lock that another thread has released. */
static void follow(struct lapse_followed_locks *locks, uint64_t id, enum lapse_lock_step step)
{
    uint64_t *entry = find(locks, id);
    if (step == LAPSE_STEP_ACQUIRE_START || (step == LAPSE_STEP_SUCCESS && !entry)) {
        if (locks->count == LAPSE_FOLLOWED_LOCKS)
            forget(locks, locks->ids);
        locks->ids[locks->count++] = id;
    } else if (entry && step != LAPSE_STEP_SUCCESS) {
        forget(locks, entry);
    }
}

/* It asks only once whether the step is wanted, since another thread may close the capture range at any moment. */
LAPSE_NOINLINE static struct lapse_lane *open_slowly(struct lapse_lane *taken, lapse_label name, uint64_t id)
{
    struct lapse_lane *lane = lapse_lane_enter(taken);
    bool is_wanted =
        !lane || lane_wants(lane, name) || (lane->settings.mode != LAPSE_MODE_OFF && find(&lane->locks, id));
    if (lane && is_wanted && name && lapse_lane_make_room(lane))
        return lane;
    if (is_wanted)
        lapse_lane_drop(lane, name);
    if (lane)
        lane_give_back(lane);
    return NULL;
}

void lapse_record_lock(lapse_label name, uint64_t id, enum lapse_lock_step step)
{
    static const struct lapse_event no_attributes;
    struct lapse_lane *lane = lane_take();
    if (LAPSE_UNLIKELY(!lane_can_start_fast(lane) || !label_is_plain(name)) && !(lane = open_slowly(lane, name, id)))
        return;
    follow(&lane->locks, id, step);
    struct lapse_event_name written = label_name(name);
    PUT_EVENT(lane, &no_attributes, &written, LAPSE_RECORD_LOCK, wire_label(written.label), lapse_wire_number(id),
              lapse_wire_number(step));
    lane_close(lane);
}
