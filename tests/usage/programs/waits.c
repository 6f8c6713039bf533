/* Scopes that compute, sleep, fault and lose their core. Each scenario prints, for each name, what the kernel's own
 * clock and counts gave inside its scopes: "name cpu_ns page_faults". That holds on a machine under any load. */
#include "scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <lapse/fiber.h>
#include <lapse/lapse.h>
#include <lapse/span.h>
#include <lapse/trace.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MS = 1000000, US = 1000, PAGE_BYTES = 4096 };

static long cpu_ns(void)
{
    struct timespec now;
    CHECK(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now) == 0);
    return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static long faults(void)
{
    struct rusage usage;
    CHECK(getrusage(RUSAGE_THREAD, &usage) == 0);
    return usage.ru_minflt + usage.ru_majflt;
}

static void compute(long length_ns)
{
    for (long start = cpu_ns(); cpu_ns() - start < length_ns;)
        for (volatile int i = 0; i < 2000; i++)
            continue;
}

static void rest(long length_ns)
{
    nanosleep(&(struct timespec){ .tv_nsec = length_ns }, NULL);
}

static char *fresh_pages(long count)
{
    char *pages = mmap(NULL, (size_t)count * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    madvise(pages, (size_t)count * PAGE_BYTES, MADV_NOHUGEPAGE);
    return pages;
}

static void touch(long count)
{
    volatile char *pages = fresh_pages(count);
    for (long i = 0; i < count; i++)
        pages[i * PAGE_BYTES] = 1;
}

static void mix(long length_ns)
{
    compute(length_ns);
    rest(length_ns);
}

static struct truth {
    const char *name;
    atomic_long cpu_ns;
    atomic_long faults;
} truths[] = { { .name = "compute" }, { .name = "rest" }, { .name = "touch" }, { .name = "mix" } };
enum deed { COMPUTE, REST, TOUCH, MIX };

static void perform(enum deed deed, long amount)
{
    static void (*const deeds[])(long) = { compute, rest, touch, mix };
    long start_ns = cpu_ns(), start_faults = faults();
    deeds[deed](amount);
    truths[deed].faults += faults() - start_faults;
    truths[deed].cpu_ns += cpu_ns() - start_ns;
}

static void in_scope(enum deed deed, long amount)
{
    TRACE_SCOPE_DYNAMIC(truths[deed].name);
    perform(deed, amount);
}

static void in_push(enum deed deed, long amount)
{
    lapse_push(NULL, truths[deed].name);
    perform(deed, amount);
    TRACE_MARKER("done");
    lapse_pop(NULL);
}

static void in_range(enum deed deed, long amount)
{
    lapse_range range = lapse_range_start(NULL, truths[deed].name);
    perform(deed, amount);
    lapse_range_end(range);
}

static void in_span(enum deed deed, long amount)
{
    lapse_span *span = deed == COMPUTE ? LAPSE_SPAN("", "compute", LAPSE_FIELD("amount", amount))
                       : deed == REST  ? LAPSE_SPAN("", "rest", LAPSE_FIELD("amount", amount))
                       : deed == TOUCH ? LAPSE_SPAN("", "touch", LAPSE_FIELD("amount", amount))
                                       : LAPSE_SPAN("", "mix", LAPSE_FIELD("amount", amount));
    lapse_span_enter(span);
    perform(deed, amount);
    TRACE_COUNTER_DELTA("done", 1);
    lapse_span_exit(span);
    lapse_span_close(span);
}

static void tell_truths(void)
{
    for (size_t i = 0; i < COUNT(truths); i++)
        if (truths[i].cpu_ns)
            printf("%s %ld %ld\n", truths[i].name, truths[i].cpu_ns, truths[i].faults);
    fflush(stdout);
}

static void do_each(void (*within)(enum deed, long))
{
    TRACE_SCOPE("frame");
    within(COMPUTE, 20L * MS);
    within(REST, 30L * MS);
    within(TOUCH, 4000);
    within(MIX, 10L * MS);
}

/* each scope|push|range|span */
SCENARIO(each)
{
    const char *how = arguments[0];
    do_each(!strcmp(how, "push")    ? in_push
            : !strcmp(how, "range") ? in_range
            : !strcmp(how, "span")  ? in_span
                                    : in_scope);
    tell_truths();
}

static void *compute_in_pieces(void *unused)
{
    TRACE_SCOPE("worker");
    for (long piece_ns = number_argument(1) * US, done_ns = 0; done_ns < number_argument(2) * MS; done_ns += piece_ns)
        in_scope(COMPUTE, piece_ns);
    return unused;
}

/* crowd THREADS PIECE_US CPU_MS: on one core */
SCENARIO(crowd)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    on_threads((int)number_argument(0), compute_in_pieces, NULL);
    tell_truths();
}

/* naps ROUNDS: sleeps that are shorter than the time between readings */
SCENARIO(naps)
{
    TRACE_SCOPE("frame");
    for (long i = 0; i < number_argument(0); i++) {
        for (long j = 0; j < 3; j++)
            in_scope(COMPUTE, (20 + (i * 7 + j * 13) % 40) * US);
        in_scope(REST, 50L * US);
    }
    tell_truths();
}

/* No gap is long until the sleep. */
SCENARIO(tight)
{
    enum { PAGES = 5000 };
    volatile char *pages = fresh_pages(PAGES);
    for (long i = 0; i < PAGES; i++) {
        TRACE_SCOPE("touch");
        pages[i * PAGE_BYTES] = 1;
    }
    in_scope(REST, 10L * MS);
    for (long i = 0; i < number_argument(0); i++) {
        TRACE_SCOPE("empty");
    }
    in_scope(COMPUTE, 10L * MS);
    tell_truths();
}

static void *rest_once(void *unused)
{
    in_scope(REST, 2L * MS);
    in_scope(COMPUTE, 2L * MS);
    return unused;
}

/* Each thread takes over the lane of the one before. */
SCENARIO(succession)
{
    for (int i = 0; i < 10; i++)
        on_threads(1, rest_once, NULL);
    tell_truths();
}

static int slow_readings;

/* Stands in for libc's, so that a reading can lose the core. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
__attribute__((visibility("default"))) int getrusage(__rusage_who_t who, struct rusage *usage)
{
    if (slow_readings > 0) {
        slow_readings--;
        rest(10L * MS);
    }
    return (int)syscall(SYS_getrusage, who, usage);
}

/* A scope's first reading is interrupted, and so is the one that follows it. */
SCENARIO(interrupted_twice)
{
    slow_readings = 2;
    {
        TRACE_SCOPE("compute");
        CHECK(slow_readings == 0);
        perform(COMPUTE, 5L * MS);
    }
    tell_truths();
}

SCENARIO(forked)
{
    {
        TRACE_SCOPE("parent");
        compute(20L * MS);
    }
    pid_t child = fork();
    if (child) {
        CHECK(waitpid(child, NULL, 0) == child);
        return;
    }
    do_each(in_scope);
    tell_truths();
}

static void *run_fiber(void *fiber)
{
    static int turns;
    TRACE_SCOPE("scheduler");
    compute(5L * MS);
    lapse_fiber_switch(fiber);
    if (!turns++)
        lapse_push(NULL, "compute");
    perform(COMPUTE, 10L * MS);
    if (turns == 3)
        lapse_pop(NULL);
    lapse_fiber_switch(NULL);
    compute(5L * MS);
    return NULL;
}

/* One scope, of a fiber that three threads run in turn. */
SCENARIO(fiber)
{
    lapse_fiber *fiber = lapse_fiber_create("fiber");
    for (int i = 0; i < 3; i++)
        on_threads(1, run_fiber, fiber);
    tell_truths();
}

/* The thread leaves a scope at its very first event, and has just been read when it comes back. */
SCENARIO(suspended_at_once)
{
    lapse_fiber *fiber = lapse_fiber_create("fiber");
    lapse_push(NULL, "compute");
    lapse_fiber_switch(fiber);
    in_scope(REST, 30L * MS);
    lapse_fiber_switch(NULL);
    perform(COMPUTE, 10L * MS);
    lapse_pop(NULL);
    tell_truths();
}

SCENARIO(paused)
{
    TRACE_SCOPE("across");
    lapse_recording_disable();
    mix(10L * MS);
    lapse_recording_enable();
    do_each(in_scope);
    tell_truths();
}

SCENARIO(by_options)
{
    CHECK(lapse_recording_start("trace.lapse", &(struct lapse_options)LAPSE_OPTIONS(.no_usage = 1)) == 0);
    in_scope(REST, MS);
}

static void refuse(const char *name)
{
    long number = !strcmp(name, "getrusage") ? SYS_getrusage : !strcmp(name, "openat") ? SYS_openat : SYS_clock_gettime;
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ COUNT(steps), steps }) == 0);
}

/* refused CALL...: it also checks that a reading keeps errno, and leaves no descriptor open. */
SCENARIO(refused)
{
    in_scope(COMPUTE, MS);
    int free_descriptor = dup(0);
    close(free_descriptor);
    for (char **name = arguments; *name; name++)
        refuse(*name);
    for (int i = 0; i < 3; i++) {
        {
            TRACE_SCOPE("rest");
            rest(30L * MS);
            errno = ENOTTY;
        }
        CHECK(errno == ENOTTY);
    }
    CHECK(dup(0) == free_descriptor);
}

static atomic_int begun;

static void *hang(void *unused)
{
    TRACE_SCOPE("hang");
    perform(COMPUTE, 20L * MS);
    for (begun++;;)
        pause();
    return unused;
}

/* unfinished exit|kill|snapshot: a thread is still waiting at the end. It tells its CPU time once it is, and ends
 * when its input does. */
SCENARIO(unfinished)
{
    start_thread(hang, NULL);
    TRACE_SCOPE("main");
    while (!begun)
        rest(MS);
    rest(400L * MS);
    tell_truths();
    CHECK(getchar() == EOF);
    if (!strcmp(arguments[0], "snapshot"))
        CHECK(lapse_recording_snapshot("snapshot.lapse") == 0);
    if (!strcmp(arguments[0], "kill"))
        raise(SIGKILL);
    exit(0);
}
