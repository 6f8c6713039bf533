/* A thread's usage on Linux. */
#include "runtime/os/usage.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { NS_PER_SECOND = 1000000000, NS_PER_MICROSECOND = 1000, TEXT_BYTES = 72 };

static uint64_t length_ns(struct timeval length)
{
    return (uint64_t)length.tv_sec * NS_PER_SECOND + (uint64_t)length.tv_usec * NS_PER_MICROSECOND;
}

bool lapse_os_thread_counts(struct lapse_os_counts *counts)
{
    int saved_errno = errno;
    struct rusage usage = { 0 };
    bool is_read = getrusage(RUSAGE_THREAD, &usage) == 0;
    errno = saved_errno;
    if (is_read)
        *counts = (struct lapse_os_counts){ (uint64_t)usage.ru_minflt + (uint64_t)usage.ru_majflt,
                                            (uint64_t)usage.ru_nvcsw, (uint64_t)usage.ru_nivcsw,
                                            length_ns(usage.ru_utime) + length_ns(usage.ru_stime) };
    return is_read;
}

/* A sandbox may refuse a call by returning 0 and doing nothing. A thread that is running has used some time. */
bool lapse_os_thread_cpu_ns(uint64_t *cpu_ns)
{
    int saved_errno = errno;
    struct timespec used = { 0 };
    bool is_read = clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used) == 0 && (used.tv_sec || used.tv_nsec);
    errno = saved_errno;
    if (is_read)
        *cpu_ns = (uint64_t)used.tv_sec * NS_PER_SECOND + (uint64_t)used.tv_nsec;
    return is_read;
}

/* Takes a number and the space after it. Returns NULL if there is none. */
static const char *take_number(const char *at, uint64_t *number)
{
    const char *first = at;
    for (*number = 0; at && *at >= '0' && *at <= '9'; at++)
        *number = *number * 10 + (uint64_t)(*at - '0');
    return at != first && *at == ' ' ? at + 1 : NULL;
}

/* libc's wrappers are cancellation points, and a program may have replaced them. A descriptor that the program closes
 * at this very moment is not closed again, since its number may by then be another's. */
static void read_thread_file(uint32_t thread_id, const char *name, char text[TEXT_BYTES])
{
    char path[48];
    if (thread_id)
        snprintf(path, sizeof path, "/proc/self/task/%u/%s", thread_id, name);
    else
        stpcpy(stpcpy(path, "/proc/thread-self/"), name);
    int saved_errno = errno;
    memset(text, 0, TEXT_BYTES);
    long descriptor = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0 && (syscall(SYS_read, descriptor, text, TEXT_BYTES - 1) >= 0 || errno != EBADF))
        syscall(SYS_close, descriptor);
    errno = saved_errno;
}

bool lapse_os_thread_schedule(uint32_t thread_id, struct lapse_os_schedule *schedule)
{
    char text[TEXT_BYTES];
    read_thread_file(thread_id, "schedstat", text);
    struct lapse_os_schedule found;
    if (!take_number(take_number(text, &found.cpu_ns), &found.queued_ns))
        return false;
    *schedule = found;
    return true;
}

/* The state follows the thread's name, which is in brackets and may hold anything. */
bool lapse_os_thread_is_runnable(uint32_t thread_id)
{
    char text[TEXT_BYTES];
    read_thread_file(thread_id, "stat", text);
    const char *name_end = strrchr(text, ')');
    return name_end && strncmp(name_end, ") R", 3) == 0;
}

uint32_t lapse_os_core_count(void)
{
    int saved_errno = errno;
    cpu_set_t cores;
    CPU_ZERO(&cores);
    sched_getaffinity(getpid(), sizeof cores, &cores);
    errno = saved_errno;
    return (uint32_t)CPU_COUNT(&cores);
}
