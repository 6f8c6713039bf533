/* What ThreadSanitizer must be told, in a build of Lapse that has it, and in a host that has it while Lapse does not.
 *
 * In such a host it sees Lapse's calls to memcpy() and the like, but not the atomics that order them, and would report
 * races. So Lapse's own memory and its slow work are hidden from it. Declaring that order instead would also order the
 * host's threads, and hide the host's real races. */
#ifndef LAPSE_OS_SANITIZER_H
#define LAPSE_OS_SANITIZER_H

#include <stddef.h>

#if defined(__has_feature)
#if __has_feature(thread_sanitizer) && !defined(__SANITIZE_THREAD__)
#define __SANITIZE_THREAD__ 1
#endif
#endif

/* A thread's exit orders its writes before those of whoever finds that it has gone. ThreadSanitizer can't see that
 * order, so the thread releases what it has written to, and the other acquires it. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define LAPSE_OS_TSAN_RELEASE(object) __tsan_release(object)
#define LAPSE_OS_TSAN_ACQUIRE(object) __tsan_acquire(object)
#else
#define LAPSE_OS_TSAN_RELEASE(object) (void)(object)
#define LAPSE_OS_TSAN_ACQUIRE(object) (void)(object)
#endif

/* These do nothing unless the host alone is sanitized. */
void lapse_os_tsan_ignore_memory(const void *start, size_t bytes);
void lapse_os_tsan_ignore_begin(void);
void lapse_os_tsan_ignore_end(void);

#endif
