/* Drops events where no block is lost: in a signal handler that interrupts Lapse, and on a thread with no chunk. */
#include "scenario.h"

#include <lapse/span.h>
#include <lapse/trace.h>

#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static char *page;

static void on_fault(int number)
{
    (void)number;
    TRACE_SCOPE("handler");
    usleep(20000);
    if (arguments[0])
        raise(SIGKILL);
    mprotect(page, 1, PROT_READ);
}

/* Lapse faults as it copies the field's text, so the handler surely interrupts it. */
static void be_interrupted(void)
{
    page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, "text", sizeof "text");
    mprotect(page, 1, PROT_NONE);
    signal(SIGSEGV, on_fault);
    LAPSE_EVENT("t", "interrupted", LAPSE_FIELD("text", (const char *)page));
}

static void *stand_by(void *barrier)
{
    TRACE_SCOPE("bystander");
    pthread_barrier_wait(barrier);
    pthread_barrier_wait(barrier);
    return NULL;
}

static void whole_scope(const char *name)
{
    usleep(1000);
    TRACE_SCOPE_DYNAMIC(name);
    TRACE_COUNTER_DELTA("count", 1);
}

/* With an argument, it is killed in the handler. */
SCENARIO(handler)
{
    whole_scope("before");
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t thread = start_thread(stand_by, &barrier);
    pthread_barrier_wait(&barrier);
    {
        TRACE_SCOPE("around");
        be_interrupted();
    }
    pthread_barrier_wait(&barrier);
    join_thread(thread);
    whole_scope("after");
}

static void *take_turn(void *span)
{
    {
        LAPSE_SCOPED_ENTER(span);
        usleep(20000);
    }
    /* With an argument, it goes on until it has a chunk. */
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }) == 0);
    for (int i = 0; arguments[0] && i < 5000; i++)
        TRACE_MARKER("later");
    return NULL;
}

SCENARIO(no_chunk)
{
    whole_scope("before");
    lapse_span_close(LAPSE_SPAN("t", "earlier"));
    usleep(1000);
    lapse_span *span = LAPSE_SPAN("t", "request");
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 1, RLIM_INFINITY }) == 0);
    join_thread(start_thread(take_turn, span));
    lapse_span_close(span);
    lapse_span_close(LAPSE_SPAN("t", "afterwards"));
}

static int evaluated(void)
{
    abort();
}

SCENARIO(span_made_in_pause)
{
    TRACE_SCOPE("outer");
    lapse_recording_disable();
    lapse_span *span = LAPSE_SPAN("t", "request", LAPSE_FIELD("unwanted", evaluated()));
    lapse_span *child = LAPSE_SPAN_UNDER(span, LAPSE_LEVEL_INFO, "t", "child");
    CHECK(!LAPSE_SPAN("muted", "left out"));
    lapse_span_enter(span);
    lapse_recording_enable();
    lapse_span_exit(span);
    for (int i = 0; i < 3; i++) {
        LAPSE_SCOPED_ENTER(span);
        LAPSE_SCOPED_ENTER(child);
    }
    lapse_span_close(child);
    lapse_span_close(span);
}
