/* pthread_once() would not do: it waits without limit, and only some C libraries restart it after a fork. */
#include "runtime/os/once.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

/* While the work runs, the flag holds the process's id, which is -1 if a sandbox refuses to give it. */
enum { DONE = INT_MIN, SLEEP_NS = 1000000, MAX_SLEEPS = 10000, MAX_FORK_SLEEPS = 2000 };

static void sleep_briefly(void)
{
    nanosleep(&(struct timespec){ .tv_nsec = SLEEP_NS }, NULL);
}

void lapse_os_once(lapse_os_once_flag *flag, void (*run)(void *), void *argument)
{
    int runner = *flag;
    if (runner == DONE)
        return;
    int self = getpid(), saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (runner != self && atomic_compare_exchange_strong(flag, &runner, self)) {
        run(argument);
        *flag = DONE;
    }
    for (int sleeps = 0; *flag != DONE && sleeps < MAX_SLEEPS; sleeps++)
        sleep_briefly();
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

static atomic_bool are_forks_held;

void lapse_os_forks_release(void)
{
    are_forks_held = false;
}

static void wait_before_fork(void)
{
    if (!are_forks_held)
        return;
    int saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    for (int sleeps = 0, found_free = 0; found_free < 2 && sleeps < MAX_FORK_SLEEPS; sleeps++) {
        sleep_briefly();
        found_free = are_forks_held ? 0 : found_free + 1;
    }
    lapse_os_forks_release(); /* if the holder is stuck, no later fork waits for it */
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

void lapse_os_forks_hold(void)
{
    static atomic_bool has_handlers;
    are_forks_held = true;
    if (!atomic_exchange(&has_handlers, true))
        pthread_atfork(wait_before_fork, NULL, lapse_os_forks_release);
}

static pthread_mutex_t mutex;

static void reset_mutex(void)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

void lapse_os_recursive_lock_prepare(void)
{
    reset_mutex();
    pthread_atfork(NULL, NULL, reset_mutex);
}

int lapse_os_recursive_lock(void)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&mutex);
    return cancel_state;
}

void lapse_os_recursive_unlock(int locked)
{
    pthread_mutex_unlock(&mutex);
    pthread_setcancelstate(locked, NULL);
}
