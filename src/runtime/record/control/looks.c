#include "runtime/record/control/looks.h"

#include "runtime/os/process.h"
#include "runtime/os/usage.h"
#include "runtime/record/lane/usage.h"

enum { MOST_LOOKS = 4096 };

/* Only the caller's own stack of scopes may be read here. */
static bool is_worth_a_look(const struct lapse_lane *lane)
{
    return !lane->thread.has_ended && !lane->thread.is_immortal &&
           (lane != lapse_own_lane || lane->stack.top != lane->stack.frames);
}

void lapse_looks_take(const struct lapse_stream *stream,
                      void (*put)(void *context, const struct lapse_wire_value *values, size_t count), void *context)
{
    uint64_t birth_id = 0;
    unsigned left = lapse_usage_is_chosen() ? MOST_LOOKS : 0;
    for (const struct lapse_lane *lane = lapse_recorder.lanes; lane && left; lane = lane->next) {
        uint32_t id = lane->thread.kernel_id;
        struct lapse_os_schedule totals;
        if (lane->chunks.stream != stream || !is_worth_a_look(lane) || !lapse_os_thread_schedule(id, &totals))
            continue;
        bool may_lag =
            lane == lapse_own_lane ? !lapse_os_thread_cpu_ns(&totals.cpu_ns) : lapse_os_thread_is_runnable(id);
        uint64_t wall_ns = lapse_os_clock_sync().wall_ns;
        birth_id = birth_id ? birth_id : lapse_os_birth_id(0);
        put(context, LAPSE_WIRE_VALUES(lapse_wire_number(birth_id), lapse_wire_number(wall_ns), lapse_wire_number(id),
                                       lapse_wire_number(totals.cpu_ns), lapse_wire_number(totals.queued_ns),
                                       lapse_wire_number(may_lag)));
        left--;
    }
}
