/* What the second release added to the API. The traces of format 2 are recordings of this: `program2 [killed]`. */
#include <lapse/collector.h>
#include <lapse/fiber.h>
#include <lapse/flow.h>
#include <lapse/recording.h>
#include <lapse/trace.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static void *consume(void *flow)
{
    TRACE_FUNCTION();
    lapse_flow_step(*(lapse_flow *)flow);
    lapse_flow_end(*(lapse_flow *)flow);
    return NULL;
}

static void send_jobs(void)
{
    for (int i = 0; i < 3; i++) {
        TRACE_SCOPE("produce");
        lapse_flow flow = LAPSE_FLOW_START(NULL, .message = "job", .payload = LAPSE_VALUE(i));
        pthread_t thread;
        if (pthread_create(&thread, NULL, consume, &flow) == 0)
            pthread_join(thread, NULL);
    }
    lapse_flow_start(NULL, "never ends");
}

static void tell_afterwards(void)
{
    uint64_t start_ns = lapse_now();
    usleep(2000);
    lapse_scope_record_at(0, "late inner", start_ns + 200000, start_ns + 700000);
    lapse_scope_record_at(0, "late outer", start_ns + 100000, start_ns + 1100000);
    lapse_marker_record_at(0, "late mark", start_ns + 300000);
}

static void run_fiber(void)
{
    lapse_fiber *fiber = lapse_fiber_create("fiber");
    lapse_fiber_switch(fiber);
    {
        LAPSE_SCOPE_WITH("in a fiber", LAPSE_FIELD("number", 1))
        TRACE_FUNCTION_DYNAMIC("suffix");
    }
    lapse_fiber_destroy(fiber);
}

static void pause_inside_a_scope(void)
{
    TRACE_SCOPE("across a pause");
    lapse_recording_disable();
    {
        TRACE_SCOPE("unseen");
        usleep(1000);
    }
    lapse_recording_enable();
}

/* The gaps between events take each of the sizes of record. */
static void step(int count)
{
    for (int i = 0; i < count; i++) {
        TRACE_SCOPE("step");
        TRACE_COUNTER_DELTA("steps", 1);
        if (i < 3)
            usleep(i ? 20 : 3000);
    }
}

int main(int argc, char **argv)
{
    (void)argv;
    TRACE_FUNCTION();
    send_jobs();
    step(600);
    tell_afterwards();
    run_fiber();
    pause_inside_a_scope();
    if (argc > 1)
        (void)raise(SIGKILL);
}
