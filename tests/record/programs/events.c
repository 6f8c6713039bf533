/* Each kind of event, at and past the recorder's limits. */
#include "scenario.h"

#include <lapse/lapse.h>
#include <lapse/trace.h>

#include <errno.h>
#include <math.h>

SCENARIO(nothing) {}

static void *nest(void *unused)
{
    for (long i = number_argument(0); i > 0; i--) {
        TRACE_SCOPE("outer");
        TRACE_COUNTER_DELTA("rounds", 1);
        {
            TRACE_SCOPE_DYNAMIC(i % 2 ? "odd" : "even");
            TRACE_MARKER("mark");
        }
    }
    return unused;
}

SCENARIO(threads)
{
    TRACE_SCOPE("all");
    on_threads((int)number_argument(1), nest, NULL);
}

SCENARIO(exit_status)
{
    TRACE_MARKER("mark");
    exit((int)number_argument(0));
}

SCENARIO(timed)
{
    TRACE_MARKER("start");
    uint64_t before_ns = lapse_now();
    lapse_scope_begin("spin");
    uint64_t start_ns = lapse_now();
    while (lapse_now() - start_ns < 20000000)
        continue;
    uint64_t end_ns = lapse_now();
    lapse_scope_end("spin");
    printf("%llu %llu\n", (unsigned long long)(end_ns - start_ns), (unsigned long long)(lapse_now() - before_ns));
    lapse_interval_record("past", "disk", start_ns, start_ns + 1234);
    lapse_interval_record("backwards", NULL, end_ns, start_ns);
}

SCENARIO(odd_names)
{
    static char endless[200000];
    memset(endless, 'x', sizeof endless - 1);
    const char *names[] = { NULL, "", "\xFF\xFE", "\033[31mred\a\n", endless, endless + sizeof endless - 2001 };
    errno = EDOM;
    for (size_t i = 0; i < COUNT(names); i++) {
        TRACE_SCOPE_DYNAMIC(names[i]);
    }
    CHECK(errno == EDOM);
}

SCENARIO(many_names)
{
    for (int round = 0; round < 2; round++) {
        for (long i = 0; i < number_argument(0); i++) {
            char name[32];
            snprintf(name, sizeof name, "name %ld", i);
            TRACE_SCOPE_DYNAMIC(name);
        }
    }
    lapse_scope_begin_with("late", (struct lapse_field[]){ LAPSE_FIELD("late key", 7) }, 1);
    lapse_counter_add("late counter", 2);
    lapse_scope_end("late");
}

SCENARIO(deep)
{
    for (long i = 0; i < number_argument(0); i++)
        lapse_push(LAPSE_GLOBAL, "level");
    for (long i = 0; i < number_argument(0); i++)
        lapse_pop(LAPSE_GLOBAL);
    TRACE_SCOPE("after");
}

SCENARIO(many_open_ranges)
{
    static lapse_range ranges[50000];
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < COUNT(ranges); i++)
            ranges[i] = lapse_range_start(LAPSE_GLOBAL, "range");
        for (size_t i = 0; i < COUNT(ranges); i++)
            lapse_range_end(ranges[i * 7 % COUNT(ranges)]);
    }
}

SCENARIO(large_fields)
{
    static char text[60000];
    static struct lapse_field many[2000];
    memset(text, 'y', sizeof text - 1);
    for (size_t i = 0; i < COUNT(many); i++)
        many[i] = (struct lapse_field)LAPSE_FIELD("key", (int)i);
    {
        LAPSE_SCOPE_WITH("fits", LAPSE_FIELD("text", text));
    }
    lapse_scope_begin_with("too many", many, COUNT(many));
    lapse_scope_end("too many");
    for (size_t i = 0; i < 10; i++)
        many[i] = (struct lapse_field)LAPSE_FIELD("text", text);
    lapse_scope_begin_with("too long", many, 10);
    lapse_scope_end("too long");
}

SCENARIO(keys)
{
    lapse_scope_begin("a");
    lapse_scope_begin("b");
    lapse_scope_end("a");
    lapse_scope_end("never begun");
    lapse_scope_add_fields((struct lapse_field[]){ LAPSE_FIELD("late", (bool)true) }, 1);
    lapse_scope_end("b");
}

SCENARIO(wild_counters)
{
    TRACE_COUNTER_DELTA("sum", 2);
    TRACE_COUNTER_DELTA("sum", NAN);
    TRACE_COUNTER_DELTA("sum", INFINITY);
    TRACE_COUNTER_DELTA("sum", -0.5);
}
