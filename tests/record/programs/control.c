/* Starts, pauses, clears and stops recordings by call. */
#include "scenario.h"

#include <lapse/lapse.h>
#include <lapse/span.h>
#include <lapse/trace.h>

#include <errno.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void emit(int count)
{
    while (count--) {
        TRACE_SCOPE("work");
    }
}

SCENARIO(start_and_stop)
{
    emit(1);
    CHECK(!lapse_recording_is_enabled() && lapse_recording_stop() == -ENOENT);
    CHECK(lapse_recording_snapshot("none.lapse") == -ENOENT);
    CHECK(lapse_recording_start("no/such/folder", NULL) == -ENOENT);
    CHECK(lapse_recording_start("taken", NULL) == -EEXIST);
    CHECK(lapse_recording_start("trace.lapse", NULL) == 0 && lapse_recording_is_enabled());
    CHECK(lapse_recording_start("other.lapse", NULL) == -EBUSY);
    emit(2);
    {
        TRACE_SCOPE("across");
        lapse_range range = lapse_range_start(LAPSE_GLOBAL, "across too");
        CHECK(lapse_recording_stop() == 0);
        emit(10);
        CHECK(lapse_recording_start("trace.lapse", NULL) == 0);
        emit(3);
        lapse_range_end(range);
    }
    emit(1);
}

SCENARIO(later_options)
{
    struct {
        struct lapse_options known;
        uint64_t later;
    } options = { { .size = sizeof options }, 1 };
    CHECK(lapse_recording_start("trace.lapse", &options.known) == -E2BIG);
    options.later = 0;
    CHECK(lapse_recording_start("trace.lapse", &options.known) == 0);
    emit(1);
}

SCENARIO(pause_inside_scopes)
{
    {
        TRACE_SCOPE_DYNAMIC("before");
        lapse_push(LAPSE_GLOBAL, "pushed before");
        lapse_recording_disable();
        CHECK(!lapse_recording_is_enabled());
        emit(5);
        lapse_push(LAPSE_GLOBAL, "hidden");
        lapse_pop(LAPSE_GLOBAL);
        lapse_pop(LAPSE_GLOBAL);
    }
    TRACE_SCOPE_DYNAMIC("begun in the pause");
    lapse_push(LAPSE_GLOBAL, "pushed in the pause");
    lapse_scope_begin("keyed in the pause");
    CHECK(lapse_recording_enable() == 0);
    emit(2);
    lapse_scope_end("keyed in the pause");
    lapse_pop(LAPSE_GLOBAL);
}

SCENARIO(clear_inside_scopes)
{
    CHECK(lapse_recording_enable() == 0);
    emit(100000);
    TRACE_COUNTER_DELTA("sum", 5);
    {
        TRACE_SCOPE("forgotten");
        CHECK(lapse_recording_clear() == 0);
        emit(3);
    }
    TRACE_COUNTER_DELTA("sum", 2);
    CHECK(lapse_recording_snapshot("snapshot.lapse") == 0);
}

static atomic_bool is_over;

static void *churn(void *unused)
{
    while (!is_over) {
        TRACE_SCOPE("outer");
        LAPSE_SCOPED_SPAN("target", "span", LAPSE_FIELD("number", 1));
        lapse_range range = lapse_range_start(LAPSE_GLOBAL, "range");
        TRACE_COUNTER_DELTA("sum", 1);
        emit(20);
        lapse_range_end(range);
    }
    return unused;
}

/* Each call is made while the other threads are anywhere in theirs. */
SCENARIO(from_another_thread)
{
    pthread_t threads[] = { start_thread(churn, NULL), start_thread(churn, NULL) };
    for (int round = 0; round < 12; round++) {
        char path[32];
        snprintf(path, sizeof path, "snapshot-%d.lapse", round);
        CHECK(lapse_recording_start(NULL, &(struct lapse_options)LAPSE_OPTIONS(.ring_bytes = round % 2 << 18)) == 0);
        emit(1000);
        lapse_recording_disable();
        CHECK(lapse_recording_clear() == 0 && lapse_recording_enable() == 0);
        emit(1000);
        TRACE_MARKER("main");
        CHECK(lapse_recording_snapshot(path) == 0 && lapse_recording_stop() == 0);
    }
    is_over = true;
    join_thread(threads[0]);
    join_thread(threads[1]);
}

SCENARIO(named_early)
{
    lapse_thread_name("early bird");
    CHECK(lapse_recording_start("trace.lapse", NULL) == 0);
    emit(1);
}

static void take(lapse_lock lock)
{
    lapse_lock_acquire_start(lock);
    lapse_lock_acquire_success(lock);
}

SCENARIO(locks_across_edges)
{
    lapse_lock cleared = lapse_lock_create(LAPSE_GLOBAL, "cleared"), held = lapse_lock_create(LAPSE_GLOBAL, "held");
    lapse_lock awaited = lapse_lock_create(LAPSE_GLOBAL, "awaited"), unseen = lapse_lock_create(LAPSE_GLOBAL, "unseen");
    take(cleared);
    if (arguments[0])
        CHECK(lapse_recording_clear() == 0);
    lapse_lock_releasing(cleared);
    take(held);
    lapse_lock_acquire_start(awaited);
    lapse_recording_disable();
    lapse_lock_acquire_failed(awaited);
    lapse_lock_releasing(held);
    take(held);
    lapse_lock_releasing(held);
    take(unseen);
    CHECK(lapse_recording_enable() == 0);
    lapse_lock_releasing(unseen);
}

SCENARIO(leave_capture_range)
{
    if (strcmp(arguments[0], "clear") == 0) {
        TRACE_SCOPE("step");
        CHECK(lapse_recording_clear() == 0);
    } else if (fork() == 0) {
        TRACE_SCOPE("step");
        exit(0);
    }
    wait(NULL);
    emit(10);
    {
        TRACE_SCOPE("step");
        emit(1);
    }
    emit(100);
}

static atomic_bool is_done;

static void *lock_and_unlock(void *unused)
{
    for (lapse_lock lock = lapse_lock_create(LAPSE_GLOBAL, "busy"); !is_done; lapse_lock_releasing(lock))
        take(lock);
    return unused;
}

SCENARIO(lock_while_capture_range_flickers)
{
    pthread_t other = start_thread(lock_and_unlock, NULL);
    for (int i = 0; i < 500; i++) {
        usleep(20);
        TRACE_SCOPE("step");
        usleep(20);
    }
    is_done = true;
    join_thread(other);
}
