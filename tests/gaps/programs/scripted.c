/* Plays a script from standard input against a clock that only the script moves, so that every time is exact.
 * A line is "NANOSECONDS THREAD STEP NUMBER NAME". It needs LAPSE_CLOCK=monotonic. */
#include "scenario.h"

#include <lapse/lapse.h>
#include <lapse/span.h>
#include <lapse/trace.h>

#include <semaphore.h>
#include <sys/resource.h>
#include <time.h>

enum { THREADS = 4, OBJECTS = 4096, NS_PER_SECOND = 1000000000, FILLER_BYTES = 200 };

static _Atomic long now_ns;
static struct {
    char step[16];
    int number;
    char name[32];
} line;
static sem_t turns[THREADS], is_done;
static lapse_range ranges[OBJECTS];
static lapse_span *spans[OBJECTS];
static lapse_lock locks[OBJECTS];

__attribute__((visibility("default"))) int clock_gettime(clockid_t clock, struct timespec *time) // NOLINT
{
    (void)clock;
    *time = (struct timespec){ 1000 + now_ns / NS_PER_SECOND, now_ns % NS_PER_SECOND };
    return 0;
}

static bool is(const char *step)
{
    return strcmp(line.step, step) == 0;
}

/* Takes up that many KiB. */
static void fill(int kibibytes)
{
    char text[FILLER_BYTES] = "";
    memset(text, 'x', sizeof text - 1);
    for (int i = 0; i < kibibytes * 1024 / FILLER_BYTES; i++)
        LAPSE_EVENT("", "filler", LAPSE_FIELD("text", (const char *)text));
}

static void take_lock_step(lapse_lock *lock)
{
    if (is("create"))
        *lock = lapse_lock_create(LAPSE_GLOBAL, line.name);
    if (is("wait"))
        lapse_lock_acquire_start(*lock);
    if (is("acquire"))
        lapse_lock_acquire_success(*lock);
    if (is("release"))
        lapse_lock_releasing(*lock);
}

static void take_span_step(lapse_span **span)
{
    if (is("new"))
        *span = LAPSE_SPAN("", "span", LAPSE_FIELD("name", (const char *)line.name));
    if (is("enter"))
        lapse_span_enter(*span);
    if (is("exit"))
        lapse_span_exit(*span);
    if (is("close"))
        lapse_span_close(*span);
}

static void take_step(void)
{
    take_lock_step(&locks[line.number]);
    take_span_step(&spans[line.number]);
    if (is("begin"))
        lapse_push(LAPSE_GLOBAL, line.name);
    if (is("end"))
        lapse_pop(LAPSE_GLOBAL);
    if (is("start"))
        ranges[line.number] = lapse_range_start(LAPSE_GLOBAL, line.name);
    if (is("stop"))
        lapse_range_end(ranges[line.number]);
    if (is("add"))
        TRACE_COUNTER_DELTA("total", line.number);
    if (is("fill"))
        fill(line.number);
    if (is("pause"))
        lapse_recording_disable();
    if (is("resume"))
        lapse_recording_enable();
    if (is("limit"))
        CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ line.number ? 4096 : RLIM_INFINITY, RLIM_INFINITY }) == 0);
}

static void *take_turns(void *turn)
{
    while (sem_wait(turn) == 0 && !is("quit")) {
        take_step();
        sem_post(&is_done);
    }
    return NULL;
}

SCENARIO(play)
{
    pthread_t threads[THREADS];
    sem_init(&is_done, 0, 0);
    for (int i = 0; i < THREADS; i++) {
        sem_init(&turns[i], 0, 0);
        threads[i] = start_thread(take_turns, &turns[i]);
    }
    long time_ns;
    // NOLINTNEXTLINE(cert-err34-c)
    for (int thread; scanf("%ld %d %15s %d %31s", &time_ns, &thread, line.step, &line.number, line.name) == 5;) {
        CHECK(thread < THREADS && line.number < OBJECTS);
        now_ns = time_ns;
        sem_post(&turns[thread]);
        sem_wait(&is_done);
    }
    strcpy(line.step, "quit");
    for (int i = 0; i < THREADS; i++) {
        sem_post(&turns[i]);
        join_thread(threads[i]);
    }
}
