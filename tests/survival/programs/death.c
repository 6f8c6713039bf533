/* Ways to die. */
#include "scenario.h"

#include <lapse/lapse.h>
#include <lapse/trace.h>

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

enum { STEPS = 70000, WORKERS = 3 };

static pthread_barrier_t stuck;

static void *wait_for_ever(void *unused)
{
    lapse_thread_name("waiter");
    TRACE_SCOPE("waiting");
    pthread_barrier_wait(&stuck);
    while (!unused)
        pause();
    return unused;
}

static int overflow(const volatile char *above) // NOLINT(misc-no-recursion)
{
    TRACE_FUNCTION();
    volatile char frame[512] = { *above };
    return *above ? overflow(frame) + frame[1] : 0;
}

static void die(const char *how)
{
    if (!strcmp(how, "_exit"))
        _exit(3);
    if (!strcmp(how, "abort"))
        abort();
    if (!strcmp(how, "segv"))
        *(volatile int *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
    if (!strcmp(how, "overflow"))
        overflow("1");
    if (!strcmp(how, "hang")) {
        CHECK(write(STDOUT_FILENO, "\n", 1) == 1);
        CHECK(read(STDIN_FILENO, &(char){ 0 }, 1) == 0);
        return;
    }
    raise(!strcmp(how, "term") ? SIGTERM : SIGKILL);
}

SCENARIO(by)
{
    pthread_barrier_init(&stuck, NULL, 2);
    pthread_detach(start_thread(wait_for_ever, NULL));
    pthread_barrier_wait(&stuck);
    LAPSE_SCOPE_WITH("outer", LAPSE_FIELD("job", 7));
    for (int i = 0; i < STEPS; i++) {
        TRACE_SCOPE("step");
    }
    TRACE_SCOPE("doomed");
    die(arguments[0]);
}

static void *count_steps(void *counter)
{
    _Atomic uint64_t *finished = counter;
    for (char name[] = { (char)('a' + (uintptr_t)counter / sizeof *finished % 16), 0 };; ++*finished) {
        TRACE_SCOPE_DYNAMIC(name);
    }
    return NULL;
}

/* Each thread keeps its count in the file "progress" too, just after each scope. */
SCENARIO(until_killed)
{
    int file = open("progress", O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(file >= 0 && ftruncate(file, WORKERS * sizeof(uint64_t)) == 0);
    uint64_t *progress = mmap(NULL, WORKERS * sizeof *progress, PROT_WRITE, MAP_SHARED, file, 0);
    CHECK(write(STDOUT_FILENO, "\n", 1) == 1);
    for (int i = 1; i < WORKERS; i++)
        start_thread(count_steps, progress + i);
    count_steps(progress);
}

SCENARIO(at_length)
{
    for (long i = number_argument(0); i > 0; i--) {
        TRACE_SCOPE("step");
    }
}
