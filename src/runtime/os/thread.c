/* Threads on Linux. */
#include "runtime/os/thread.h"

#include "runtime/os/memory.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* musl's headers leave out <linux/futex.h>. */
enum { FUTEX_WAIT_IN_PROCESS = 128, FUTEX_WAKE_IN_PROCESS = 129 };
enum { FREE, HELD, AWAITED };

uint32_t lapse_os_thread_id(void)
{
    int saved_errno = errno;
    long id = syscall(SYS_gettid);
    errno = saved_errno;
    return id > 0 ? (uint32_t)id : 0;
}

/* libc's own wrapper is a cancellation point. */
struct lapse_os_signal_stack lapse_os_thread_signal_stack(void)
{
    int saved_errno = errno;
    stack_t stack = { 0 };
    bool has_one = syscall(SYS_sigaltstack, NULL, &stack) == 0 && !(stack.ss_flags & SS_DISABLE);
    errno = saved_errno;
    return (struct lapse_os_signal_stack){ has_one ? (uintptr_t)stack.ss_sp : 0, has_one ? stack.ss_size : 0 };
}

void lapse_os_thread_sleep(unsigned milliseconds)
{
    struct timespec length = { milliseconds / 1000, milliseconds % 1000 * 1000000L };
    syscall(SYS_nanosleep, &length, NULL);
}

/* The kernel puts the auxiliary vector's bytes above the main stack, and libc a thread's descriptor above its own. */
uintptr_t lapse_os_thread_stack_top(bool is_main_thread)
{
    return is_main_thread ? getauxval(AT_RANDOM) : (uintptr_t)pthread_self();
}

void lapse_os_thread_yield(void)
{
    sched_yield();
}

bool lapse_os_thread_is_gone(uint32_t process_id, uint32_t thread_id)
{
    return syscall(SYS_tgkill, process_id, thread_id, 0) < 0 && errno == ESRCH;
}

void lapse_os_thread_name(char name[LAPSE_OS_THREAD_NAME_BYTES])
{
    if (prctl(PR_GET_NAME, name) < 0)
        name[0] = '\0';
}

void lapse_os_uninterrupted_begin(struct lapse_os_uninterrupted *saved)
{
    static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS };
    saved->saved_errno = errno;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved->cancel_state);
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    saved->has_blocked_signals = pthread_sigmask(SIG_BLOCK, &blocked, &saved->signals) == 0;
    lapse_os_tsan_ignore_begin();
}

void lapse_os_uninterrupted_end(const struct lapse_os_uninterrupted *saved)
{
    lapse_os_tsan_ignore_end();
    errno = saved->saved_errno;
    if (saved->has_blocked_signals)
        pthread_sigmask(SIG_SETMASK, &saved->signals, NULL);
    pthread_setcancelstate(saved->cancel_state, NULL);
}

void lapse_os_lock(atomic_uint *lock)
{
    unsigned expected = FREE;
    if (atomic_compare_exchange_strong(lock, &expected, HELD))
        return;
    while (atomic_exchange(lock, AWAITED) != FREE)
        syscall(SYS_futex, lock, FUTEX_WAIT_IN_PROCESS, AWAITED, NULL);
}

void lapse_os_unlock(atomic_uint *lock)
{
    if (atomic_exchange(lock, FREE) == AWAITED)
        syscall(SYS_futex, lock, FUTEX_WAKE_IN_PROCESS, 1);
}

static void *_Atomic fork_page;

static void wipe_fork_page(void)
{
    /* If its start is zero then it is unused, or the kernel has done this already. */
    static const char zeros[64];
    void *page = fork_page;
    if (memcmp(page, zeros, sizeof zeros) != 0)
        memset(page, 0, LAPSE_OS_FORK_PAGE_BYTES);
}

/* The kernel's wipe covers _Fork and clone, which run no handlers. The handler covers kernels before 4.14, and
 * emulators that accept the advice and ignore it. */
void *lapse_os_fork_page(void)
{
    static uint64_t spare[LAPSE_OS_FORK_PAGE_BYTES / sizeof(uint64_t)] __attribute__((aligned(8)));
    void *page = fork_page;
    if (page)
        return page;
    void *fresh = lapse_os_map(LAPSE_OS_FORK_PAGE_BYTES);
    int saved_errno = errno;
    if (fresh)
        madvise(fresh, LAPSE_OS_FORK_PAGE_BYTES, MADV_WIPEONFORK);
    errno = saved_errno;
    if (atomic_compare_exchange_strong(&fork_page, &page, fresh ? fresh : spare))
        pthread_atfork(NULL, NULL, wipe_fork_page);
    else
        lapse_os_unmap(fresh, LAPSE_OS_FORK_PAGE_BYTES);
    return fork_page;
}
