/* Records from two threads, a signal handler and a forked child, through enough events to fill several chunks.
 * With an argument, it is killed at the end. It prints what its own clock says that the outer scope took. */
#include <lapse/lapse.h>
#include <lapse/span.h>
#include <lapse/trace.h>

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STEPS = 100000 };

static void *work(void *domain)
{
    TRACE_FUNCTION();
    for (int i = 0; i < STEPS; i++) {
        TRACE_SCOPE("step");
        TRACE_COUNTER_DELTA("steps", 1);
    }
    lapse_range range = LAPSE_RANGE_START(domain, .message = "range", .payload = LAPSE_VALUE(INT64_MIN));
    lapse_push_wide(domain, L"wide \u20ac");
    lapse_pop(domain);
    lapse_range_end(range);
    return NULL;
}

static void on_signal(int number)
{
    (void)number;
    TRACE_FUNCTION();
}

static void run_child(void)
{
    pid_t child = fork();
    if (child == 0) {
        TRACE_MARKER("child");
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

int main(int count, char **arguments)
{
    (void)arguments;
    lapse_domain *domain = lapse_domain_create("domain");
    TRACE_MARKER("start");
    uint64_t before_ns = lapse_now();
    lapse_push(LAPSE_GLOBAL, "outer");
    uint64_t start_ns = lapse_now();
    pthread_t other;
    pthread_create(&other, NULL, work, domain);
    work(domain);
    pthread_join(other, NULL);
    uint64_t end_ns = lapse_now();
    lapse_pop(LAPSE_GLOBAL);
    printf("%" PRIu64 " %" PRIu64 "\n", end_ns - start_ns, lapse_now() - before_ns);
    fflush(stdout);

    lapse_span *span = LAPSE_SPAN("domain", "span", LAPSE_FIELD("rows", 42));
    lapse_span_enter(span);
    lapse_span_exit(span);
    lapse_span_close(span);
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    run_child();
    if (count > 1) {
        TRACE_SCOPE("doomed");
        raise(SIGKILL);
    }
    return 0;
}
