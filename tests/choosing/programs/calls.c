/* Short and long calls in each vocabulary, for --exclude-name and --min-duration. */
#include "scenario.h"

#include <lapse/lapse.h>
#include <lapse/span.h>
#include <lapse/trace.h>

#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { LONG_US = 25000 };

static void linger(void)
{
    CHECK(usleep(LONG_US) == 0);
}

static void make_each_kind(lapse_domain *domain, long count, bool lingers)
{
    for (long i = 0; i < count; i++) {
        TRACE_SCOPE("scope");
        TRACE_SCOPE_DYNAMIC("dynamic");
        lapse_push(domain, "push");
        LAPSE_SCOPED_RANGE(domain, .message = "styled", .color = LAPSE_COLOR_TOMATO, .payload = LAPSE_VALUE(i));
        lapse_range range = lapse_range_start(domain, "range");
        {
            LAPSE_SCOPED_SPAN("db", "span", LAPSE_FIELD("row", i));
            TRACE_SCOPE("leaf");
            if (lingers)
                linger();
        }
        lapse_range_end(range);
        lapse_pop(domain);
    }
}

/* So many short calls of each kind, one long one, and as many short ones again. */
SCENARIO(kinds)
{
    TRACE_SCOPE("all");
    lapse_domain *domain = lapse_domain_create("io");
    make_each_kind(domain, number_argument(0), false);
    make_each_kind(domain, 1, true);
    make_each_kind(domain, number_argument(0), false);
}

static void *end_range(void *range)
{
    lapse_range_end(*(lapse_range *)range);
    return NULL;
}

/* Short calls that the recorder can't take back. */
SCENARIO(entangled)
{
    lapse_domain *other = lapse_domain_create("other");
    for (long i = 0; i < number_argument(0); i++) {
        TRACE_SCOPE("holder");
        TRACE_COUNTER_DELTA("items", 1);
        lapse_mark(NULL, "seen");
        lapse_push(NULL, "first");
        lapse_push(other, "second");
        lapse_pop(NULL);
        lapse_pop(other);
    }
    lapse_range range = lapse_range_start(NULL, "handed");
    join_thread(start_thread(end_range, &range));
}

static void short_calls(int count)
{
    for (int i = 0; i < count; i++) {
        TRACE_SCOPE("short");
    }
}

SCENARIO(killed)
{
    TRACE_SCOPE("outer");
    short_calls(1000);
    lapse_range_start(NULL, "pending");
    LAPSE_SCOPED_SPAN("db", "query", LAPSE_FIELD("table", "users"));
    TRACE_SCOPE("inner");
    short_calls(1);
    if (!arguments[0])
        raise(SIGKILL);
    CHECK(lapse_recording_snapshot("inside.lapse") == 0);
    CHECK(write(STDOUT_FILENO, "\n", 1) == 1);
    pause();
}

SCENARIO(forks)
{
    short_calls(10);
    TRACE_SCOPE("parent");
    pid_t child = fork();
    short_calls(child ? 100 : 1000);
    CHECK(!child || waitpid(child, NULL, 0) == child);
}

SCENARIO(pauses)
{
    short_calls(10);
    {
        TRACE_SCOPE("across");
        lapse_recording_disable();
        short_calls(100);
        linger();
        lapse_recording_enable();
    }
    TRACE_SCOPE("phase");
    short_calls(1000);
}

/* The two overlap, so neither is taken back, and only a reader can count them as short. */
SCENARIO(overlapping_phase)
{
    {
        TRACE_SCOPE("phase");
        lapse_push(NULL, "inner");
    }
    lapse_pop(NULL);
}

static void recurse(int depth)
{
    TRACE_SCOPE("deep");
    if (depth > 1)
        recurse(depth - 1);
}

SCENARIO(deep)
{
    for (int i = 0; i < 20; i++)
        recurse(5000);
}

static void *make_noise_first(void *unused)
{
    lapse_domain *domain = lapse_domain_create("io");
    for (int i = 0; i < 100; i++)
        lapse_push(domain, "noise");
    make_each_kind(domain, 3, false);
    for (int i = 0; i < 100; i++)
        lapse_pop(domain);
    return unused;
}

/* Excluded calls come before the thread has written anything, and nest deeper than its first stack. */
SCENARIO(noise_first)
{
    join_thread(start_thread(make_noise_first, NULL));
}

/* Sleeps, and then works, in calls that a filter leaves out. */
SCENARIO(hidden_work)
{
    TRACE_SCOPE("outer");
    for (int i = 0; i < 200; i++) {
        TRACE_SCOPE("doze");
        CHECK(usleep(500) == 0);
    }
    for (clock_t until = clock() + CLOCKS_PER_SEC / 10; clock() < until;) {
        TRACE_SCOPE("spin");
        for (volatile int i = 0; i < 20000; i++)
            continue;
    }
}

static atomic_bool is_done;

static void *churn(void *unused)
{
    TRACE_SCOPE("churner");
    for (int i = 0; !is_done; i++) {
        TRACE_SCOPE_DYNAMIC(i % 2 ? "odd" : "even");
        LAPSE_SCOPED_RANGE(NULL, .message = "styled", .payload = LAPSE_VALUE((int64_t)1 << i % 60));
        short_calls(i % 3);
    }
    return unused;
}

/* Takes snapshots while another thread takes records back, and then waits for its input to close. */
SCENARIO(churns)
{
    pthread_t thread = start_thread(churn, NULL);
    for (int i = 0; i < 5; i++) {
        char path[32];
        snprintf(path, sizeof path, "snapshot-%d.lapse", i);
        usleep(2000);
        CHECK(lapse_recording_snapshot(path) == 0);
    }
    CHECK(write(STDOUT_FILENO, "\n", 1) == 1 && read(STDIN_FILENO, &(char){ 0 }, 1) == 0);
    is_done = true;
    join_thread(thread);
}

/* Each argument is DOMAIN, and then NAME. */
SCENARIO(names)
{
    for (char **each = arguments; *each; each += 2) {
        lapse_domain *domain = **each ? lapse_domain_create(each[0]) : NULL;
        lapse_push(domain, each[1]);
        lapse_mark(domain, each[1]);
        lapse_pop(domain);
    }
}

/* More names than the recorder gives labels to. */
SCENARIO(endless_names)
{
    for (int i = 0; i < 40000; i++) {
        char name[32];
        snprintf(name, sizeof name, "%s %d", i % 2 ? "odd" : "even", i);
        TRACE_SCOPE_DYNAMIC(name);
    }
}

static void record_with(const char *path, const char *pattern, uint64_t min_duration_ns)
{
    const char *const patterns[] = { pattern, NULL };
    struct lapse_options options = LAPSE_OPTIONS(.exclude_names = patterns, .min_duration_ns = min_duration_ns);
    CHECK(lapse_recording_start(path, &options) == 0);
    make_each_kind(NULL, 10, false);
    TRACE_COUNTER_DELTA("leaves", 1);
    CHECK(lapse_recording_stop() == 0);
}

/* Call sites keep their labels from one recording to the next. */
SCENARIO(options)
{
    record_with("1.lapse", "s*", 0);
    record_with("2.lapse", "lea*", 0);
    record_with("3.lapse", NULL, 0);
    record_with("4.lapse", "s*", UINT64_C(3600000000000));
}
