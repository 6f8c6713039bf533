/* Has the kernel refuse one system call: `sandboxed early|late NUMBER ERRNO`. Early is before Lapse starts. It needs no
 * call itself to go on, and leaves the number of its events in the file `emitted`. */
#include "scenario.h"

#include <lapse/lapse.h>
#include <lapse/trace.h>

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { THREADS = 3, STEPS = 60000 };

static struct {
    atomic_long emitted;
    atomic_int working;
} * shared;

static void refuse(char **words)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)strtoul(words[0], NULL, 10), 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (unsigned)strtoul(words[1], NULL, 10)),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ COUNT(rules), rules }) == 0);
}

static void before_all(int count, char **words, char **environment)
{
    (void)environment;
    int file = open("emitted", O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(count == 4 && ftruncate(file, sizeof *shared) == 0);
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (strcmp(words[1], "early") == 0)
        refuse(words + 2);
}
__attribute__((section(".preinit_array"), used)) static void (*const preinit)(int, char **, char **) = before_all;

static void *work(void *unused)
{
    errno = EDOM;
    lapse_thread_name("worker");
    for (int i = 0; i < STEPS; i++) {
        TRACE_SCOPE("step");
    }
    for (int i = 0; i < 300; i++) {
        char name[64];
        snprintf(name, sizeof name, "one of many names, which fill a block: %d", i);
        TRACE_SCOPE_DYNAMIC(name);
    }
    CHECK(errno == EDOM);
    shared->emitted += STEPS + 300;
    shared->working--;
    return unused;
}

static void run_workers(void)
{
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        shared->working++;
        if (pthread_create(&thread, NULL, work, NULL) != 0)
            shared->working--;
    }
    shared->working++;
    pid_t child = fork();
    if (child <= 0)
        work(NULL);
    if (child == 0)
        exit(0);
    shared->working++;
    work(NULL);
    while (shared->working)
        sched_yield();
    lapse_recording_snapshot("snapshot.lapse");
}

SCENARIO(early)
{
    run_workers();
}

SCENARIO(late)
{
    shared->working++;
    work(NULL);
    refuse(arguments);
    run_workers();
}
