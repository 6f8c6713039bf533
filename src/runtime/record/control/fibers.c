/* A fiber has a lane of its own, which a switch makes the thread's. So the fast paths know nothing of fibers, and a
 * reader takes each for a thread. */
#include "runtime/os/memory.h"
#include "runtime/record/events.h"
#include "runtime/record/lane/threads.h"
#include "runtime/record/lane/usage.h"

#include <lapse/fiber.h>
#include <string.h>

enum { MOST_FIBERS = 10000 }; /* each has a few mappings, of which a process may have some 65,000 */

/* The thread's own lane, while it runs a fiber. */
static LAPSE_THREAD_LOCAL struct lapse_lane *parked_lane;

/* These need the recorder's lock. */
static struct lapse_fiber *unused_fibers;
static uint32_t made_count, last_number;

static struct lapse_fiber *take_fiber(void)
{
    struct lapse_fiber *fiber = unused_fibers;
    if (fiber)
        unused_fibers = fiber->next_unused;
    else if (made_count < MOST_FIBERS && (fiber = lapse_os_keep(sizeof *fiber)))
        made_count++;
    return fiber;
}

lapse_fiber *lapse_fiber_create(const char *name)
{
    struct lapse_os_uninterrupted saved;
    if (!lapse_state_lock(&saved))
        return NULL;
    struct lapse_fiber *fiber = take_fiber();
    if (fiber) {
        fiber->id = LAPSE_FIRST_FIBER_ID + ++last_number % LAPSE_FIRST_FIBER_ID;
        fiber->name.is_given = true;
        fiber->name.bytes = name ? (uint8_t)strnlen(name, LAPSE_THREAD_NAME_BYTES) : 0;
        memcpy(fiber->name.text, name ? name : "", fiber->name.bytes);
        fiber->lane = (struct lapse_lane *)&lapse_no_lane;
    }
    lapse_state_unlock(&saved);
    if (!fiber)
        lapse_record_mistake(LAPSE_MISTAKE_CUT_TO_LIMIT);
    return fiber;
}

void lapse_fiber_switch(lapse_fiber *fiber)
{
    struct lapse_lane *lane = lane_take();
    if (lane == &lapse_busy_lane)
        return;
    lapse_usage_suspend(lane);
    if (lapse_running_fiber)
        lapse_running_fiber->lane = lane;
    else
        parked_lane = lane;
    /* Taking the lane out of the fiber keeps two threads from ever writing in it at once. */
    lane = fiber ? atomic_exchange(&fiber->lane, NULL) : NULL;
    lapse_running_fiber = lane ? fiber : NULL;
    lapse_usage_resume(lane ? lane : parked_lane);
    lane_give_back(lane ? lane : parked_lane);
    if (fiber && !lane)
        lapse_record_mistake(LAPSE_MISTAKE_BAD_HANDLE);
}

void lapse_fiber_destroy(lapse_fiber *fiber)
{
    if (fiber && fiber == lapse_running_fiber)
        lapse_fiber_switch(NULL);
    struct lapse_os_uninterrupted saved;
    if (!fiber || !lapse_state_lock(&saved))
        return;
    struct lapse_lane *lane = atomic_exchange(&fiber->lane, NULL);
    if (lane && lane != &lapse_no_lane)
        lane->thread.has_ended = true;
    if (lane) {
        fiber->next_unused = unused_fibers;
        unused_fibers = fiber;
    }
    lapse_state_unlock(&saved);
    if (!lane)
        lapse_record_mistake(LAPSE_MISTAKE_BAD_HANDLE);
}
