/* Runs a function when the calling thread exits. The main thread's return from main() does not count. */
#ifndef LAPSE_OS_THREAD_EXIT_H
#define LAPSE_OS_THREAD_EXIT_H

/* The caller owns this, and keeps it in place until it has run. */
struct lapse_os_exit_hook {
    struct lapse_os_exit_hook *next;
    void (*run)(void); /* NULL while the hook is not registered */
};

/* Call it early, as from a constructor; a second call does nothing. A thread that registered all its hooks before that
 * exits without running them. */
void lapse_os_thread_exit_prepare(void);

/* Does nothing if `hook` is registered already. Hooks run newest first, and one may register another.
 * This keeps errno, and may be called from a signal handler. */
void lapse_os_at_thread_exit(struct lapse_os_exit_hook *hook, void (*run)(void));

#endif
