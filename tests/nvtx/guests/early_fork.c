/* Forks while another thread is in the first NVTX call, which is held up at the place that the argument names:
 *
 *     setting   where NVTX's header looks for a tool
 *     loaded    where the header has loaded the tool, and not yet called it
 *     start     where the recorder reads its settings
 *
 * With a second argument, the calls are those of the payload extension. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *chosen_place = "";
static atomic_bool was_held, may_fork, has_forked;
static bool uses_extension, is_child;

/* The wait is bounded, since the fork may be waiting for this thread. */
static void hold_at(const char *place)
{
    if (strcmp(place, chosen_place) != 0 || gettid() == getpid() || atomic_exchange(&was_held, 1))
        return;
    may_fork = 1;
    for (int i = 0; i < 200 && !has_forked; i++)
        usleep(1000);
}

__attribute__((visibility("default"))) char *secure_getenv(const char *name)
{
    hold_at("start");
    return getenv(name);
}

static char *held_getenv(const char *name)
{
    hold_at("setting");
    return getenv(name);
}

static void *held_dlopen(const char *path, int flags)
{
    void *library = dlopen(path, flags);
    hold_at("loaded");
    return library;
}

/* NVTX yields only while it waits for another thread to attach, and a child has no other thread. */
static int noted_yield(void)
{
    if (is_child)
        _exit(3);
    return 0;
}

#define getenv held_getenv
#define dlopen held_dlopen
#define sched_yield noted_yield
#include <nvtx3/nvToolsExtPayload.h>

static void mark(const char *name)
{
    if (uses_extension)
        nvtxScopeRegister(NULL, &(nvtxScopeAttr_t){ .structSize = sizeof(nvtxScopeAttr_t), .path = name });
    nvtxMarkA(name);
}

static void *make_first_call(void *unused)
{
    mark("thread");
    may_fork = 1;
    return unused;
}

int main(int count, char **arguments)
{
    chosen_place = arguments[1];
    uses_extension = count > 2;
    pthread_t thread;
    pthread_create(&thread, NULL, make_first_call, NULL);
    while (!may_fork)
        usleep(1000);
    if (fork() == 0) {
        is_child = true;
        mark("child");
        _exit(0);
    }
    has_forked = 1;
    int status;
    wait(&status);
    pthread_join(thread, NULL);
    return was_held && WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
