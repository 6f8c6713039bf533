/* pthread_once() would not do: it waits without limit, and only some C libraries restart it after a fork. */
#include "runtime/os/once.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* While the work runs, the flag holds the process's id, which is -1 if a sandbox refuses to give it. */
enum { DONE = INT_MIN, SLEEP_NS = 1000000, MAX_SLEEPS = 10000 };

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
        nanosleep(&(struct timespec){ .tv_nsec = SLEEP_NS }, NULL);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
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
