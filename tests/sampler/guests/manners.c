/* Does what a profiler's signals are known to upset, and prints what went wrong. */
#include "spin.h"

#include <aio.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

SPINNER(with_signals_blocked)
SPINNER(with_own_timer)
SPINNER(with_default_handlers)
SPINNER(in_c11_thread)
SPINNER(with_small_signal_stack)
SPINNER(in_child)

static volatile sig_atomic_t own_ticks;

static void check(int is_right, const char *what)
{
    if (!is_right)
        puts(what);
}

/* Much of the time is spent on the way into a wait, which is when a signal would cut it short. */
static void wait_often(void)
{
    static struct pollfd nothing[500];
    for (size_t i = 0; i < sizeof nothing / sizeof *nothing; i++)
        nothing[i].fd = -1;
    int events = epoll_create1(0), failures = 0;
    sigset_t none;
    sigemptyset(&none);
    const struct timespec moment = { .tv_nsec = 1000 };
    for (long end = cpu_ms() + 150, round = 0; cpu_ms() < end; round++) {
        failures += poll(nothing, sizeof nothing / sizeof *nothing, 0) != 0;
        failures += round % 16 == 0 && ppoll(NULL, 0, &moment, &none) != 0;
        failures += round % 16 == 8 && nanosleep(&moment, NULL) != 0;
        failures += epoll_wait(events, &(struct epoll_event){ 0 }, 1, round % 512 == 0) != 0;
    }
    check(!failures, "a wait was interrupted");
}

static void count_tick(int signal)
{
    (void)signal;
    own_ticks = own_ticks + 1;
}

static void use_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    with_signals_blocked(60);
    check(sigtimedwait(&all, NULL, &(struct timespec){ 0 }) < 0 && errno == EAGAIN, "a stray signal is pending");
    sigprocmask(SIG_SETMASK, &before, NULL);

    struct itimerval timer;
    getitimer(ITIMER_PROF, &timer);
    check(!timerisset(&timer.it_value), "the profiling timer is taken");
    signal(SIGPROF, count_tick);
    setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = 10000 }, NULL);
    for (int tries = 0; tries < 50 && !own_ticks; tries++)
        with_own_timer(60);
    check(own_ticks == 1, "its own timer did not fire just once");

    for (int number = 1; number <= SIGRTMAX; number++) {
        void (*handler)(int) = signal(number, SIG_DFL);
        check(handler == SIG_ERR || handler == SIG_DFL || handler == SIG_IGN || number == SIGPROF, "a signal is taken");
    }
    with_default_handlers(60);
}

static void *wait_to_be_cancelled(void *unused)
{
    while (pause())
        continue;
    return unused;
}

static int run_c11_thread(void *unused)
{
    (void)unused;
    return in_c11_thread(60) + 7;
}

/* glibc signals every thread for setuid(), and would hang if one did not answer. */
static void use_threads(void)
{
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, wait_to_be_cancelled, NULL);
    check(setuid(getuid()) == 0, "setuid failed");
    pthread_cancel(thread);
    check(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED, "cancelling failed");
    thrd_t other;
    int status;
    check(thrd_create(&other, run_c11_thread, NULL) == thrd_success && thrd_join(other, &status) == thrd_success &&
              status == 7,
          "a C11 thread lost its result");
}

/* Of the size that MINSIGSTKSZ long had. The child inherits it. */
static int use_small_signal_stack(void)
{
    static char stack[2048], untouched[sizeof stack];
    sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
    int status = 0;
    if (fork())
        wait(&status);
    with_small_signal_stack(60);
    check(!status && !memcmp(stack, untouched, sizeof stack), "the signal stack was used");
    return 0;
}

/* For aio_read(), glibc makes the process's first thread, and takes the signal of setuid() back. */
static int fork_late(void)
{
    static char byte;
    struct aiocb request = { .aio_fildes = open("/dev/zero", O_RDONLY), .aio_buf = &byte, .aio_nbytes = 1 };
    check(aio_read(&request) == 0, "aio_read failed");
    while (aio_error(&request) == EINPROGRESS)
        aio_suspend((const struct aiocb *[]){ &request }, 1, NULL);
    if (fork())
        wait(NULL);
    else
        in_child(100);
    return 0;
}

int main(int count, char **words)
{
    if (count > 1)
        return strcmp(words[1], "late_fork") == 0 ? fork_late() : use_small_signal_stack();
    printf("first descriptor %d\n", open("/dev/null", O_RDONLY));
    wait_often();
    use_threads();
    use_signals();
    return 0;
}
