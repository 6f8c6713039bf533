/* Scenarios for <lapse/flow.h>. It is C that is also C++. */
#include "scenario.h"

#include <errno.h>
#include <inttypes.h>
#include <lapse/lapse.h>
#include <lapse/trace.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { JOBS = 100 };

static void *finish_jobs(void *flows)
{
    for (int i = 0; i < JOBS; i++) {
        TRACE_SCOPE("work");
        lapse_flow_step(((lapse_flow *)flows)[i]);
        lapse_flow_end(((lapse_flow *)flows)[i]);
    }
    return NULL;
}

SCENARIO(threads)
{
    lapse_domain *queue = lapse_domain_create("queue");
    lapse_flow flows[JOBS];
    errno = EDOM;
    for (int i = 0; i < JOBS; i++)
        flows[i] = i % 2 ? lapse_flow_start(queue, "job") : lapse_flow_start_wide(queue, L"job");
    CHECK(errno == EDOM);
    join_thread(start_thread(finish_jobs, flows));
}

SCENARIO(unheard)
{
    int evaluated = 0;
    CHECK(LAPSE_FLOW_START(LAPSE_GLOBAL, .message = "job", .payload = LAPSE_VALUE(evaluated++)) == 0 && !evaluated);
    CHECK(lapse_emit_flow_start_with(LAPSE_GLOBAL, NULL) == 0);
    lapse_emit_flow_step(0);
    lapse_emit_flow_end(0);
}

SCENARIO(one)
{
    lapse_domain *queue = lapse_domain_create("queue");
    lapse_flow flow = LAPSE_FLOW_START(queue, .message = "job", .color = LAPSE_COLOR_TOMATO);
    lapse_flow_step(flow);
    lapse_flow_end(flow);
    lapse_flow_end(lapse_flow_start(LAPSE_GLOBAL, "other"));
    printf("%" PRIu64 "\n", flow);
}

SCENARIO(end_given)
{
    lapse_flow_end(strtoull(arguments[0], NULL, 10));
}

/* Parent and child each start a flow after the fork too, and those must not share an id. */
SCENARIO(processes)
{
    lapse_flow forked = lapse_flow_start(LAPSE_GLOBAL, "forked"), executed = lapse_flow_start(LAPSE_GLOBAL, "executed");
    char id[24];
    snprintf(id, sizeof id, "%" PRIu64, executed);
    pid_t child = fork();
    lapse_flow own = lapse_flow_start(LAPSE_GLOBAL, child ? "parent's" : "child's");
    if (!child) {
        lapse_flow_end(forked);
        lapse_flow_step(executed);
        execl("/proc/self/exe", "api", "end_given", id, (char *)NULL);
        abort();
    }
    int status;
    CHECK(wait(&status) == child && status == 0);
    lapse_flow_end(own);
}

SCENARIO(killed)
{
    lapse_flow_end(lapse_flow_start(LAPSE_GLOBAL, "job"));
    lapse_flow_step(lapse_flow_start(LAPSE_GLOBAL, "job"));
    raise(SIGKILL);
}

SCENARIO(many)
{
    for (long i = number_argument(0); i > 0; i--)
        lapse_flow_end(lapse_flow_start(LAPSE_GLOBAL, "job"));
}

SCENARIO(paused)
{
    lapse_flow before = lapse_flow_start(LAPSE_GLOBAL, "before");
    lapse_recording_disable();
    lapse_flow during = lapse_flow_start(LAPSE_GLOBAL, "during");
    lapse_flow_step(before);
    lapse_flow_end(before);
    lapse_recording_enable();
    lapse_flow_end(during);
}

SCENARIO(captured)
{
    lapse_flow before = lapse_flow_start(LAPSE_GLOBAL, "before");
    lapse_push(LAPSE_GLOBAL, "capture");
    lapse_flow inside = lapse_flow_start(LAPSE_GLOBAL, "inside");
    lapse_flow_end(before);
    lapse_pop(LAPSE_GLOBAL);
    lapse_flow_end(inside);
}
