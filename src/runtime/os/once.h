/* Start-up work, and the lock for calls into foreign code. Both survive a fork in another thread. */
#ifndef LAPSE_OS_ONCE_H
#define LAPSE_OS_ONCE_H

/* Zero until the work has begun. */
typedef _Atomic int lapse_os_once_flag;

/* Calls `run` with cancellation off, or waits for the thread that is doing so; but for at most 10 s, since `run` may be
 * waiting for the caller. The child of a fork that was made during `run` calls it again. Keeps errno.
 * It must not be called from inside `run`. */
void lapse_os_once(lapse_os_once_flag *flag, void (*run)(void *), void *argument);

/* Between these two calls a fork() waits, but for at most 2 s. One that has waited gives the other thread a further
 * millisecond, in which it may hold forks again. Calls don't nest. */
void lapse_os_forks_hold(void);
void lapse_os_forks_release(void);

/* One recursive lock, whose holder is not cancelled, and which is free in the child of a fork. Prepare it once, before
 * its first use. Locking returns what unlocking takes. */
void lapse_os_recursive_lock_prepare(void);
int lapse_os_recursive_lock(void);
void lapse_os_recursive_unlock(int locked);

#endif
