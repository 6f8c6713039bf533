/* Programs that go round a ring many times. */
#include "scenario.h"

#include <lapse/lapse.h>
#include <lapse/lock.h>
#include <lapse/span.h>
#include <lapse/trace.h>

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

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

static const char *numbered(const char *word, long number)
{
    static __thread char name[64];
    snprintf(name, sizeof name, "%s %ld", word, number);
    return name;
}

static void step(long count)
{
    while (count--) {
        TRACE_SCOPE("step");
    }
}

static void *count_on_each(void *unused)
{
    for (int round = 0; round < 3; round++)
        for (long i = number_argument(0); i-- > 0;)
            TRACE_COUNTER_DELTA_DYNAMIC(numbered("counter", i), 1);
    step(number_argument(1));
    return unused;
}

/* The names of requests have used up their budget before the first counter is named. */
static void use_up_names(void)
{
    for (int i = 0; i < 40000; i++) {
        TRACE_SCOPE_DYNAMIC(numbered("request", i));
    }
}

SCENARIO(many_counters)
{
    use_up_names();
    on_threads(2, count_on_each, NULL);
}

static pthread_barrier_t both;

static void *count_and_go_on(void *unused)
{
    count_on_each(unused);
    if (pthread_barrier_wait(&both) != 0)
        CHECK(system(arguments[2]) == 0);
    pthread_barrier_wait(&both);
    step(20 * number_argument(1));
    return unused;
}

/* Runs a command once the threads' chunks have grown to fit their counters, which takes more or less of the file as the
 * threads interleave. */
SCENARIO(many_counters_at_length)
{
    pthread_barrier_init(&both, NULL, 2);
    use_up_names();
    on_threads(2, count_and_go_on, NULL);
}

static lapse_range open_ranges[3000];

static void *end_half_of_the_ranges(void *unused)
{
    for (size_t i = 0; i < COUNT(open_ranges); i += 2)
        lapse_range_end(open_ranges[i]);
    step(STEPS);
    return unused;
}

SCENARIO(much_open)
{
    for (int i = 0; i < 2000; i++)
        lapse_push(LAPSE_GLOBAL, "deep");
    for (size_t i = 0; i < COUNT(open_ranges); i++)
        open_ranges[i] = LAPSE_RANGE_START(LAPSE_GLOBAL, .message = "range", .payload = LAPSE_VALUE((int)i));
    step(STEPS);
    on_threads(1, end_half_of_the_ranges, NULL);
    for (int i = 0; i < 2000; i++)
        lapse_pop(LAPSE_GLOBAL);
}

/* It prints how many KiB of memory it needed. */
SCENARIO(endless_strings)
{
    lapse_domain *domain = lapse_domain_create("net");
    for (long i = 0; i < number_argument(1); i++) {
        if (strcmp(arguments[0], "lock") == 0) {
            lapse_lock lock = lapse_lock_create(domain, numbered("lock", i));
            lapse_lock_acquire_start(lock);
            lapse_lock_acquire_success(lock);
            lapse_lock_releasing(lock);
            lapse_lock_destroy(lock);
        } else if (strcmp(arguments[0], "track") == 0) {
            char name[64];
            snprintf(name, sizeof name, "copy %ld", i);
            uint64_t start_ns = lapse_now();
            lapse_interval_record(name, numbered("track", i), start_ns, start_ns + 1000);
        } else if (strcmp(arguments[0], "category") == 0) {
            LAPSE_MARK(domain, .message = "mark", .category = lapse_category_register(domain, numbered("kind", i)));
        } else {
            const lapse_string *string = lapse_string_register(domain, numbered("string", i));
            LAPSE_PUSH(domain, .string = string);
            LAPSE_MARK(domain, .string = string);
            lapse_range_end(LAPSE_RANGE_START(domain, .string = string));
            lapse_pop(domain);
        }
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
}

enum { NOBODY = 65534 };

static void serve(const char *ending)
{
    step(20000);
    if (strcmp(ending, "crash") == 0) {
        TRACE_SCOPE("crashing");
        raise(SIGKILL);
    }
    if (strcmp(ending, "_exit") == 0)
        _exit(0);
    exit(0);
}

/* Four workers at a time, of which the third ever crashes. With a third argument, they can't create files. */
SCENARIO(recycles_workers)
{
    TRACE_SCOPE("master");
    if (arguments[2])
        CHECK(geteuid() ? chmod(arguments[2], 0555) == 0 : setuid(NOBODY) == 0);
    for (long worker = 0; worker < number_argument(0); worker++) {
        if (worker >= 4)
            wait(NULL);
        if (fork() == 0)
            serve(worker == 2 ? "crash" : arguments[1]);
    }
    while (wait(NULL) > 0)
        continue;
}
