/* Forks while another thread is in the first NVTX call, which is held up where the recorder reads its settings. */
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_bool was_held, may_fork, has_forked;

/* The wait is bounded, in case the recorder makes a fork wait for its start. */
__attribute__((visibility("default"))) char *secure_getenv(const char *name)
{
    if (gettid() != getpid() && !atomic_exchange(&was_held, 1)) {
        may_fork = 1;
        for (int i = 0; i < 500 && !has_forked; i++)
            usleep(1000);
    }
    return getenv(name);
}

static void *make_first_call(void *unused)
{
    nvtxMarkA("thread");
    may_fork = 1;
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, make_first_call, NULL);
    while (!may_fork)
        usleep(1000);
    if (fork() == 0) {
        alarm(20);
        nvtxMarkA("child");
        _exit(0);
    }
    has_forked = 1;
    int status;
    wait(&status);
    pthread_join(thread, NULL);
    return status != 0 || !was_held;
}
