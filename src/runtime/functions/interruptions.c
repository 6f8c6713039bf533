/* One handler may interrupt another anywhere in here, but it returns before that one goes on. */
#include "runtime/functions/interruptions.h"

#include "runtime/os/clock.h"
#include "runtime/record/state.h"

enum { MOST_WAITING = 128 };

struct interrupting_call {
    uint64_t start_ticks;
    uint64_t end_ticks; /* 0 while it is open */
    lapse_label label;
};

LAPSE_THREAD_LOCAL atomic_uint lapse_interrupting_calls;
static LAPSE_THREAD_LOCAL volatile struct interrupting_call waiting[MOST_WAITING];
static LAPSE_THREAD_LOCAL volatile unsigned open_dropped_calls;
static LAPSE_THREAD_LOCAL atomic_bool is_recording;

void lapse_interruption_begin(lapse_label label)
{
    unsigned index = lapse_interrupting_calls;
    while (index < MOST_WAITING && !atomic_compare_exchange_weak(&lapse_interrupting_calls, &index, index + 1))
        continue;
    if (index < MOST_WAITING) {
        waiting[index] = (struct interrupting_call){ lapse_os_ticks(), 0, label };
    } else {
        open_dropped_calls++;
        lapse_state_drop();
    }
}

void lapse_interruption_end(lapse_label label)
{
    if (open_dropped_calls) {
        open_dropped_calls--;
        return;
    }
    for (unsigned index = lapse_interrupting_calls; index-- > 0;) {
        if (!waiting[index].end_ticks && waiting[index].label == label) {
            waiting[index].end_ticks = lapse_os_ticks();
            return;
        }
    }
}

void lapse_interruptions_record(void)
{
    if (atomic_exchange(&is_recording, true))
        return;
    unsigned done = 0, count;
    do {
        for (count = lapse_interrupting_calls; done < count; done++) {
            struct interrupting_call call = waiting[done];
            if (call.end_ticks)
                lapse_record_ended_scope(&(struct lapse_event){ .label = call.label }, call.start_ticks,
                                         call.end_ticks);
            else
                lapse_state_drop();
        }
    } while (!atomic_compare_exchange_strong(&lapse_interrupting_calls, &count, 0));
    open_dropped_calls = 0;
    is_recording = false;
}
