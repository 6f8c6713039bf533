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

static lapse_range requests[10];
static lapse_span *job;

static void *finish_and_go_on(void *unused)
{
    for (int i = 1; i < 10; i++)
        lapse_range_end(requests[i]);
    lapse_span_close(job);
    lapse_span *span = LAPSE_SPAN("db", "busy");
    for (int i = 0; i < STEPS; i++) {
        LAPSE_SCOPED_ENTER(span);
    }
    lapse_span_close(span);
    return unused;
}

/* The main thread keeps the starts, and the other loses the ends. */
SCENARIO(hands_over)
{
    for (int i = 0; i < 10; i++)
        requests[i] = lapse_range_start(LAPSE_GLOBAL, i ? "served" : "hung");
    job = LAPSE_SPAN("db", "job");
    on_threads(1, finish_and_go_on, NULL);
    _Exit(0);
}
