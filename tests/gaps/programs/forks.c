/* Serves requests in a parent and its children, with forks inside scopes and pauses, and pauses inside requests. */
#include "scenario.h"

#include <lapse/flow.h>
#include <lapse/lapse.h>
#include <lapse/lock.h>
#include <lapse/span.h>
#include <lapse/trace.h>

#include <sys/wait.h>
#include <unistd.h>

static void serve(int first, int count)
{
    lapse_lock lock = lapse_lock_create(LAPSE_GLOBAL, "lock");
    for (int i = first; i < first + count; i++) {
        char name[32];
        snprintf(name, sizeof name, "request %d", i);
        lapse_range range = lapse_range_start(LAPSE_GLOBAL, "range");
        lapse_span *span = LAPSE_SPAN("", "span", LAPSE_FIELD("odd", i % 2));
        {
            TRACE_SCOPE_DYNAMIC(name);
            LAPSE_SCOPED_ENTER(span);
            lapse_lock_acquire_start(lock);
            lapse_lock_acquire_success(lock);
            if (i % 5 == 1)
                lapse_recording_disable();
            usleep(i % 3 * 300);
            if (i % 5 == 1 + i % 2)
                lapse_recording_enable();
            lapse_lock_releasing(lock);
            TRACE_SCOPE("step");
            TRACE_COUNTER_DELTA("served", 1);
        }
        lapse_span_close(span);
        lapse_range_end(range);
    }
    lapse_recording_enable();
    lapse_lock_destroy(lock);
}

SCENARIO(server)
{
    TRACE_SCOPE("main");
    serve(0, 10);
    TRACE_MARKER("ready");
    for (int is_paused = 0; is_paused < 2; is_paused++) {
        lapse_span *span = LAPSE_SPAN("", "forking", LAPSE_FIELD("odd", 1));
        if (is_paused)
            lapse_recording_disable();
        pid_t child = fork();
        {
            LAPSE_SCOPED_ENTER(span);
            serve(child ? 10 : 30, 13);
        }
        lapse_span_close(span);
        if (!child)
            return;
        wait(NULL);
    }
}
