/* Threads that fill chunks while `lapse record` takes them, or fails to. */
#include "scenario.h"

#include <lapse/trace.h>

#include <semaphore.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { WORKERS = 2, BURST = 4000 };

static atomic_bool is_done;
static atomic_long steps;

/* It rests between bursts, so that the collector finds an idle core even on a small machine. */
static void *work(void *unused)
{
    while (!is_done) {
        for (int i = 0; i < BURST; i++) {
            TRACE_SCOPE("step");
            TRACE_COUNTER_DELTA("steps", 1);
        }
        steps += BURST;
        usleep(4000);
    }
    return unused;
}

/* Prints its process id, works until its input ends, and prints how many steps it took. Each byte of input asks for a
 * snapshot, and is answered with the steps that had been taken before it. */
SCENARIO(until_told)
{
    pthread_t threads[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        threads[i] = start_thread(work, NULL);
    printf("%d\n", getpid());
    while (fflush(stdout) == 0 && getchar() != EOF) {
        long before = steps;
        CHECK(lapse_recording_snapshot("snapshot.lapse") == 0);
        printf("%ld\n", before);
    }
    is_done = true;
    for (int i = 0; i < WORKERS; i++)
        join_thread(threads[i]);
    printf("%ld\n", (long)steps);
}

static __thread bool has_slow_disk;
static sem_t is_writing, may_go_on;

/* Stands in for libc's, and holds up each write of one thread. */
__attribute__((visibility("default"))) ssize_t pwritev64(int descriptor, const struct iovec *parts, int count,
                                                         off64_t offset)
{
    if (has_slow_disk) {
        sem_post(&is_writing);
        sem_wait(&may_go_on);
    }
    return syscall(SYS_pwritev, descriptor, parts, count, (long)offset, (long)(offset >> 31 >> 1));
}

static void use_many_names(const char *prefix, int count)
{
    for (int i = 0; i < count; i++) {
        char name[64];
        snprintf(name, sizeof name, "%s %d", prefix, i);
        TRACE_SCOPE_DYNAMIC(name);
    }
}

static void *write_slowly(void *unused)
{
    has_slow_disk = true;
    use_many_names("slow", 1000);
    for (int i = 0; i < 150000; i++) {
        TRACE_SCOPE("slow");
    }
    is_done = true;
    sem_post(&is_writing);
    return unused;
}

static void *work_meanwhile(void *round)
{
    char prefix[32];
    snprintf(prefix, sizeof prefix, "meanwhile %ld", *(long *)round);
    use_many_names(prefix, 10);
    for (int i = 0; i < 60000; i++) {
        TRACE_SCOPE("meanwhile");
    }
    return NULL;
}

/* During each write of one thread, a new thread makes names and fills chunks. Prints how many times. */
SCENARIO(during_writes)
{
    TRACE_MARKER("started");
    sem_init(&is_writing, 0, 0);
    sem_init(&may_go_on, 0, 0);
    pthread_t slow = start_thread(write_slowly, NULL);
    long rounds = 0;
    for (; sem_wait(&is_writing) == 0 && !is_done; rounds++) {
        join_thread(start_thread(work_meanwhile, &rounds));
        sem_post(&may_go_on);
    }
    join_thread(slow);
    printf("%ld\n", rounds);
}
