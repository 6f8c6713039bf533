#include "tool/sample/perf/obstacle.h"

#include <errno.h>
#include <glib.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HIGHEST_USABLE_PARANOIA = 2 };

static int paranoia(void)
{
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &text, NULL, NULL);
    return text ? (int)g_ascii_strtoll(text, NULL, 10) : 0;
}

/* The kernel answers unknown flags with EINVAL before it checks anything else, so any other answer is a filter's. */
static gboolean is_filtered(void)
{
    signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        _exit(syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0UL) >= 0 || errno != EINVAL);
    }
    int status = 0;
    return child > 0 && waitpid(child, &status, 0) == child && status != 0;
}

char *perf_general_obstacle(void)
{
    if (prctl(PR_GET_SECCOMP) != SECCOMP_MODE_FILTER || !is_filtered())
        return NULL;
    return g_strdup("a seccomp filter refuses perf_event_open (in Docker, --cap-add PERFMON allows it)");
}

char *perf_obstacle_of(int error, uint32_t pid)
{
    gboolean is_refused = error == EACCES || error == EPERM;
    if (error < 0)
        return g_strdup("too little memory may be locked for perf_event_open (see ulimit -l)");
    if (error == ENOSYS)
        return g_strdup("this kernel has no perf_event_open");
    if (error == ESRCH)
        return g_strdup("there is no such process");
    if (is_refused && paranoia() > HIGHEST_USABLE_PARANOIA)
        return g_strdup_printf("kernel.perf_event_paranoid is %d, which refuses perf_event_open (%d allows it)",
                               paranoia(), HIGHEST_USABLE_PARANOIA);
    if (is_refused && pid)
        return g_strdup("it is another user's, or may not be traced (root may attach to any)");
    if (is_refused)
        return g_strdup("a security module such as SELinux or AppArmor refuses perf_event_open");
    return g_strdup_printf("perf_event_open failed (%s)", g_strerror(error));
}
