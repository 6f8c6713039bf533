/* Programs that go round a ring many times. */
#include "scenario.h"

#include <lapse/lapse.h>
#include <lapse/span.h>
#include <lapse/trace.h>

enum { STEPS = 1000000 };

static void *be_quiet(void *unused)
{
    lapse_thread_name("quiet");
    for (int i = 0; i < 10; i++) {
        TRACE_SCOPE("rare");
        TRACE_COUNTER_DELTA("sum", 100);
    }
    return unused;
}

static void *be_busy(void *unused)
{
    for (int i = 0; i < STEPS; i++) {
        TRACE_SCOPE("step");
        TRACE_COUNTER_DELTA("sum", 1);
    }
    return unused;
}

SCENARIO(wraps)
{
    TRACE_COUNTER_VALUE("level", 42);
    TRACE_COUNTER_VALUE("sum", 0.5);
    LAPSE_SCOPE_WITH("outer", LAPSE_FIELD("job", "long"));
    lapse_range range = LAPSE_RANGE_START(LAPSE_GLOBAL, .message = "range", .payload = LAPSE_VALUE(9));
    lapse_span *span = LAPSE_SPAN("db", "session", LAPSE_FIELD("user", "ann"));
    on_threads(1, be_quiet, NULL);
    pthread_t other = start_thread(be_busy, NULL);
    be_busy(NULL);
    join_thread(other);
    lapse_span_enter(span);
    lapse_span_exit(span);
    lapse_span_close(span);
    lapse_range_end(range);
    TRACE_MARKER("last");
    if (arguments[0])
        CHECK(lapse_recording_snapshot(arguments[0]) == 0);
}

SCENARIO(short_threads)
{
    for (int i = 0; i < 5000; i++)
        on_threads(1, be_quiet, NULL);
}
