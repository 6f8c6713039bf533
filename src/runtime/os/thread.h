/* Threads, and what keeps the recorder's slow work from disturbing them or being disturbed. */
#ifndef LAPSE_OS_THREAD_H
#define LAPSE_OS_THREAD_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* glibc allocates dynamic TLS on first use, which an event must not. musl never does, but can't dlopen the other kind.
 */
#ifdef __GLIBC__
#define LAPSE_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#else
#define LAPSE_THREAD_LOCAL __thread
#endif

/* A thread's exit orders its writes before those of whoever sees it gone. This tells ThreadSanitizer so. */
#if defined(__has_feature)
#if __has_feature(thread_sanitizer) && !defined(__SANITIZE_THREAD__)
#define __SANITIZE_THREAD__ 1
#endif
#endif
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define LAPSE_OS_BEQUEATH(object) __tsan_release(object)
#define LAPSE_OS_INHERIT(object) __tsan_acquire(object)
#else
#define LAPSE_OS_BEQUEATH(object) (void)(object)
#define LAPSE_OS_INHERIT(object) (void)(object)
#endif

uint32_t lapse_os_thread_id(void);
bool lapse_os_thread_is_gone(uint32_t process_id, uint32_t thread_id);

/* The kernel's name for the calling thread, terminated. */
enum { LAPSE_OS_THREAD_NAME_BYTES = 16 };
void lapse_os_thread_name(char name[LAPSE_OS_THREAD_NAME_BYTES]);

/* Between these, the thread is not cancelled and runs no signal handler, except for a fault. The second restores errno.
 * Everything in os/file.h and os/process.h needs that around it. */
struct lapse_os_shield {
    int saved_errno;
    int cancel_state;
    sigset_t signals;
};
void lapse_os_shield_raise(struct lapse_os_shield *shield);
void lapse_os_shield_lower(const struct lapse_os_shield *shield);

/* A lock that is free when it is zero. */
void lapse_os_lock(atomic_uint *lock);
void lapse_os_unlock(atomic_uint *lock);

/* Zeroed memory, always the same, that is zero again in the child of any kind of fork. */
enum { LAPSE_OS_FORK_PAGE_BYTES = 128 };
void *lapse_os_fork_page(void);

#endif
