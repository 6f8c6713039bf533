/* Ways to start another process. */
#include "scenario.h"

#include <lapse/lapse.h>
#include <lapse/trace.h>

#include <sched.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILDREN = 40 };

static void emit(const char *name, int count)
{
    while (count--) {
        TRACE_SCOPE_DYNAMIC(name);
    }
}

static void await(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static atomic_bool is_over;
static atomic_long busy_count;

/* New names keep it in the recorder's lock for much of the time. */
static void *keep_busy(void *unused)
{
    for (long count = 0; !is_over; count++, busy_count++) {
        char name[32];
        snprintf(name, sizeof name, "busy %ld", count % 3000);
        emit(name, 1);
    }
    return unused;
}

/* Each child leaves the parent's scope and range too. */
static void fork_with(pid_t (*split)(void))
{
    pthread_t threads[] = { start_thread(keep_busy, NULL), start_thread(keep_busy, NULL) };
    for (int i = 0; i < CHILDREN; i++) {
        pid_t child;
        {
            TRACE_SCOPE("across");
            lapse_range range = lapse_range_start(LAPSE_GLOBAL, "range across");
            if (!(child = split()))
                emit("child", 100);
            lapse_range_end(range);
        }
        if (!child)
            _exit(0);
        await(child);
    }
    is_over = true;
    join_thread(threads[0]);
    join_thread(threads[1]);
    printf("%ld\n", busy_count);
}

SCENARIO(by_fork)
{
    fork_with(fork);
}

SCENARIO(by_bare_fork)
{
    fork_with(_Fork);
}

SCENARIO(child)
{
    emit("child", 100);
}

static char *child_command[] = { "/proc/self/exe", "child", NULL };

SCENARIO(by_vfork)
{
    emit("parent", 1);
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (!child) {
        execv(child_command[0], child_command);
        _exit(1);
    }
    await(child);
    emit("parent", 1);
}

SCENARIO(by_spawn)
{
    pid_t child;
    emit("parent", 1);
    CHECK(chdir("/") == 0 && posix_spawn(&child, child_command[0], NULL, NULL, child_command, environ) == 0);
    await(child);
    emit("parent", 1);
}

SCENARIO(by_exec)
{
    emit("parent", 2);
    execv(child_command[0], child_command);
}

SCENARIO(idle_child)
{
    TRACE_SCOPE("parent");
    pid_t child = fork();
    if (child)
        await(child);
}

SCENARIO(by_daemon)
{
    emit("parent", 2);
    for (int i = 0; i < 2; i++)
        if (fork())
            return;
    CHECK(read(STDIN_FILENO, &(char){ 0 }, 1) == 0);
    emit("child", 100);
}

static int work_and_exit(void *unused)
{
    (void)unused;
    emit("child", 100);
    exit(0);
}

SCENARIO(in_pid_namespaces)
{
    static char stack[1 << 20];
    for (int i = 0; i < 4; i++)
        await(clone(work_and_exit, stack + sizeof stack, CLONE_NEWPID | SIGCHLD, NULL));
}

SCENARIO(timed)
{
    TRACE_MARKER_DYNAMIC(arguments[0]);
}

/* A worker starts while the command in the argument has filled the disk, and goes on once there is room again. */
SCENARIO(late_worker)
{
    emit("parent", 1000);
    CHECK(system(arguments[0]) != -1);
    pid_t child = fork();
    if (!child) {
        emit("child", 1000);
        CHECK(unlink(arguments[1]) == 0);
        emit("child", 9000);
        exit(0);
    }
    await(child);
}
