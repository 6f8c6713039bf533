/* Threads: who they are, how they exclude each other, and how they get through slow work uninterrupted. */
#ifndef LAPSE_OS_THREAD_H
#define LAPSE_OS_THREAD_H

#include "runtime/os/sanitizer.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* glibc allocates a library's thread-local storage on first use unless it is initial-exec, and an event must not
 * allocate. musl never does so, and refuses to dlopen() a library that asks for initial-exec. */
#ifdef __GLIBC__
#define LAPSE_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#else
#define LAPSE_THREAD_LOCAL __thread
#endif

/* The kernel's id for the calling thread, or 0 if it won't say. Keeps errno. */
uint32_t lapse_os_thread_id(void);
void lapse_os_thread_yield(void);

/* An address a little above the stack that the calling thread started on. */
uintptr_t lapse_os_thread_stack_top(bool is_main_thread);
/* The calling thread's stack for signal handlers, of 0 bytes if it has none. Keeps errno. */
struct lapse_os_signal_stack {
    uint64_t start;
    uint64_t bytes;
};
struct lapse_os_signal_stack lapse_os_thread_signal_stack(void);

void lapse_os_thread_sleep(unsigned milliseconds); /* a signal may end it early */
bool lapse_os_thread_is_gone(uint32_t process_id, uint32_t thread_id);

/* The kernel's name for the calling thread, terminated. */
enum { LAPSE_OS_THREAD_NAME_BYTES = 16 };
void lapse_os_thread_name(char name[LAPSE_OS_THREAD_NAME_BYTES]);

/* Between these two calls the thread is not cancelled, and runs no signal handler except for a fault. The second
 * restores errno. Everything in os/file.h, os/path.h and os/process.h must be called between them. */
struct lapse_os_uninterrupted {
    int saved_errno;
    int cancel_state;
    bool has_blocked_signals;
    sigset_t signals;
};
void lapse_os_uninterrupted_begin(struct lapse_os_uninterrupted *saved);
void lapse_os_uninterrupted_end(const struct lapse_os_uninterrupted *saved);

/* A lock that is free when it is zero. */
void lapse_os_lock(atomic_uint *lock);
void lapse_os_unlock(atomic_uint *lock);

/* Zeroed memory, always the same, that is zero again in the child of any kind of fork. Its pages cost nothing until
 * they are touched. While any of it is in use, something in its first 64 bytes must not be zero. */
enum { LAPSE_OS_FORK_PAGE_BYTES = 128 << 10 };
void *lapse_os_fork_page(void);

#endif
