#include "runtime/record/lane/capture.h"

#include "runtime/os/thread_exit.h"
#include "runtime/record/lane/entry.h"

/* The thread's scopes will never end. Its ranges may, on another thread, so those stay with the process. */
static void close_at_thread_exit(void)
{
    struct lapse_lane *lane = lapse_lane_enter(lane_take());
    if (!lane)
        return;
    for (struct lapse_frame *frame = lane->stack.top; frame > lane->stack.frames; frame--) {
        if (frame->flags & LAPSE_FRAME_CAPTURES)
            lapse_lane_close_capture(lane);
        frame->flags &= ~LAPSE_FRAME_CAPTURES;
    }
    lapse_lane_leave(lane);
}

bool lapse_lane_open_capture(struct lapse_lane *lane, uint32_t label)
{
    static LAPSE_THREAD_LOCAL struct lapse_os_exit_hook hook;
    if (!(label & LAPSE_LABEL_CAPTURES) || !lane->settings.captures)
        return false;
    lapse_os_at_thread_exit(&hook, close_at_thread_exit);
    /* The lane's first chunk may take long to make, which should not count as time inside the range. */
    lapse_lane_make_room(lane);
    lapse_lane_put_switch(lane);
    lane_keep_switch(lane, lapse_captures_open(lane->settings.captures, lane->settings.capture_holder));
    lapse_lane_put_switch(lane);
    return true;
}

void lapse_lane_close_capture(struct lapse_lane *lane)
{
    if (lane->settings.captures)
        lane_keep_switch(lane, lapse_captures_close(lane->settings.captures, lane->settings.capture_holder, 1));
}
