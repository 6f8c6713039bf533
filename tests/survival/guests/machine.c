/* Records on a machine whose clocks it scripts: the monotonic and wall clocks, and on x86 the time-stamp counter, whose
 * instruction is made to trap. Each reading takes 10 ns, and nothing else takes any time. */
#include "scenario.h"

#include <lapse/lapse.h>
#include <lapse/trace.h>

#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum { READING_NS = 10, TICKS_A_NS = 3 };
#define MS 1000000LL
#define SECOND (1000 * MS)

static _Atomic long long monotonic_ns = 1000 * SECOND, wall_offset_ns = 1700000000 * SECOND, counter_offset_ns;
static __thread void (*after_next_reading)(void);

static long long take_reading(void)
{
    long long now_ns = atomic_fetch_add(&monotonic_ns, READING_NS) + READING_NS;
    void (*hook)(void) = after_next_reading;
    after_next_reading = NULL;
    if (hook)
        hook();
    return now_ns;
}

__attribute__((visibility("default"))) int clock_gettime(clockid_t clock, struct timespec *time)
{
    long long now_ns = take_reading() + (clock == CLOCK_REALTIME ? wall_offset_ns : 0);
    *time = (struct timespec){ now_ns / SECOND, now_ns % SECOND };
    return 0;
}

#ifdef __x86_64__
static void emulate_rdtsc(int number, siginfo_t *details, void *context)
{
    (void)number, (void)details;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    CHECK(memcmp((void *)registers[REG_RIP], "\x0f\x31", 2) == 0);
    long long ticks = (take_reading() + counter_offset_ns) * TICKS_A_NS;
    registers[REG_RAX] = ticks & 0xFFFFFFFF;
    registers[REG_RDX] = ticks >> 32;
    registers[REG_RIP] += 2;
}

static void trap_the_counter(void)
{
    CHECK(sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = emulate_rdtsc, .sa_flags = SA_SIGINFO }, NULL) == 0);
    CHECK(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0);
}
__attribute__((section(".preinit_array"), used)) static void (*const preinit)(void) = trap_the_counter;
#endif

static sem_t to_other, to_main;

static void let_other_run(void)
{
    sem_post(&to_other);
    sem_wait(&to_main);
}

static void let_main_run(void)
{
    sem_post(&to_main);
    sem_wait(&to_other);
}

static void work(const char *name)
{
    TRACE_SCOPE_DYNAMIC(name);
    monotonic_ns += 100 * MS;
}

/* For an hour, in which the counter runs on or starts again. */
static void suspend(void)
{
    wall_offset_ns += 3600 * SECOND;
    counter_offset_ns = strcmp(arguments[0], "resets") ? counter_offset_ns + 3600 * SECOND : -monotonic_ns;
}

static void *work_on_either_side(void *unused)
{
    work("1 old thread");
    let_main_run();
    work("5 old thread");
    return unused;
}

static void *work_once(void *name)
{
    work(name);
    return NULL;
}

/* Each scope lasts 100 ms, and starts as the one before it ends. */
SCENARIO(suspended)
{
    work("0 before");
    pthread_t old = start_thread(work_on_either_side, NULL);
    sem_wait(&to_main);
    on_threads(1, work_once, "2 ended thread");
    {
        TRACE_SCOPE("3 across");
        monotonic_ns += 40 * MS;
        suspend();
        monotonic_ns += 60 * MS;
    }
    on_threads(1, work_once, "4 new thread");
    sem_post(&to_other);
    join_thread(old);
    suspend();
    on_threads(1, work_once, "6 new thread");
    if (fork() == 0) {
        work("7 child");
        exit(0);
    }
    wait(NULL);
    monotonic_ns += 100 * MS;
    work("8 after");
}

static void *go_round_the_ring(void *unused)
{
    sem_wait(&to_other);
    monotonic_ns += MS;
    for (int i = 0; i < 10000; i++) {
        TRACE_SCOPE("step");
    }
    sem_post(&to_main);
    return unused;
}

/* A thread loses its core just after it has read the clock for a range's start. */
SCENARIO(range_start_interrupted)
{
    const lapse_string *name = lapse_string_register(LAPSE_GLOBAL, "range");
    pthread_t other = start_thread(go_round_the_ring, NULL);
    monotonic_ns += SECOND;
    lapse_range_end(LAPSE_RANGE_START(LAPSE_GLOBAL, .string = name));
    after_next_reading = let_other_run;
    LAPSE_RANGE_START(LAPSE_GLOBAL, .string = name);
    join_thread(other);
    _exit(0);
}
