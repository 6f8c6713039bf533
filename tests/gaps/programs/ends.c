/* Ways for a thread or a process to end, some of them inside the capture range. */
#include "scenario.h"

#include <lapse/lapse.h>
#include <lapse/trace.h>

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void work(void)
{
    TRACE_FUNCTION();
}

static void *leave(void *how)
{
    if (!strcmp(how, "pthread_exit"))
        pthread_exit(NULL);
    if (!strcmp(how, "_exit"))
        _exit(0);
    if (!strcmp(how, "exec"))
        execlp("true", "true", NULL);
    if (!strcmp(how, "exec_self"))
        execl("/proc/self/exe", "again", "then", "return", NULL);
    if (!strcmp(how, "abort"))
        abort();
    if (!strcmp(how, "kill"))
        raise(SIGKILL);
    if (!strcmp(how, "hang") && write(STDOUT_FILENO, "\n", 1) == 1)
        pause();
    return NULL;
}

SCENARIO(then)
{
    work();
    TRACE_SCOPE("last");
    leave(arguments[0]);
}

SCENARIO(then_on_a_thread)
{
    TRACE_SCOPE("last");
    join_thread(start_thread(leave, arguments[0]));
}

static void *play_then(void *unused)
{
    then();
    return unused;
}

SCENARIO(then_in_a_thread)
{
    TRACE_SCOPE("waiting");
    join_thread(start_thread(play_then, NULL));
}

SCENARIO(worker)
{
    work();
    if (fork() == 0) {
        work();
        leave(arguments[0]);
    }
    wait(NULL);
}

static void *capture_and_leave(void *how)
{
    if (!strcmp(arguments[1], "scope"))
        lapse_push(LAPSE_GLOBAL, "capture");
    else
        lapse_range_start(LAPSE_GLOBAL, "capture");
    work();
    return leave(how);
}

/* The arguments are how the holder leaves, and whether it holds a scope or a range. A child is left unreaped. */
SCENARIO(holder)
{
    if (!strcmp(arguments[0], "pthread_exit")) {
        join_thread(start_thread(capture_and_leave, arguments[0]));
    } else {
        if (arguments[2])
            work();
        pid_t child = fork();
        if (child == 0)
            capture_and_leave(arguments[0]);
        CHECK(waitid(P_PID, (id_t)child, &(siginfo_t){ 0 }, WEXITED | WNOWAIT) == 0);
    }
    /* A thread that has recorded before looks for ended holders only now and then. */
    if (arguments[2])
        usleep(100000);
    for (int i = 0; i < 1000; i++) {
        TRACE_SCOPE("later");
    }
}
