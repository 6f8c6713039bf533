/* A thread's usage on Linux. */
#include "runtime/os/usage.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { NS_PER_SECOND = 1000000000, NS_PER_MICROSECOND = 1000 };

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
static bool read_schedule(const char *path, struct lapse_os_schedule *schedule)
{
    int saved_errno = errno;
    char text[72] = "";
    long descriptor = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0 && (syscall(SYS_read, descriptor, text, sizeof text - 1) >= 0 || errno != EBADF))
        syscall(SYS_close, descriptor);
    errno = saved_errno;
    struct lapse_os_schedule found;
    if (!take_number(take_number(text, &found.cpu_ns), &found.queued_ns))
        return false;
    *schedule = found;
    return true;
}

bool lapse_os_thread_schedule(uint32_t process_id, uint32_t thread_id, struct lapse_os_schedule *schedule)
{
    char path[64];
    if (!thread_id)
        return read_schedule("/proc/thread-self/schedstat", schedule);
    if (process_id)
        snprintf(path, sizeof path, "/proc/%u/task/%u/schedstat", process_id, thread_id);
    else
        snprintf(path, sizeof path, "/proc/self/task/%u/schedstat", thread_id);
    return read_schedule(path, schedule);
}

uint32_t lapse_os_core_count(void)
{
    int saved_errno = errno;
    cpu_set_t cores;
    CPU_ZERO(&cores);
    sched_getaffinity(0, sizeof cores, &cores);
    errno = saved_errno;
    return (uint32_t)CPU_COUNT(&cores);
}
