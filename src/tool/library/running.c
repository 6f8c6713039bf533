/* Opens this process's own recording. The lapse program leaves this out: with it would come a recorder, which would
 * take LAPSE_OUTPUT for its own and move aside the trace that the user wants to read. */
#include "tool/library/open_report.h"

#include <lapse/recording.h>

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static int open_snapshot(struct lapse_report **report, int descriptor)
{
    int result = lapse_recording_snapshot_to(descriptor);
    if (result == -ENOENT)
        return library_fail(ENOENT, "this process has no recording. Start one with lapse_recording_enable().");
    if (result < 0)
        return library_fail(-result, "cannot copy the recording: %s.", g_strerror(-result));
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", descriptor);
    return lapse_report_open(report, &(const char *){ path }, 1);
}

int lapse_report_open_recording(struct lapse_report **report)
{
    if (!report)
        return library_fail(EINVAL, "lapse_report_open_recording() needs a place for the report.");
    *report = NULL;
    int descriptor = memfd_create("lapse-report", MFD_CLOEXEC);
    int code = errno;
    if (descriptor < 0)
        return library_fail(code, "cannot make room for a copy of the recording: %s.", g_strerror(code));
    int result = open_snapshot(report, descriptor);
    if (*report)
        (*report)->snapshot = descriptor;
    else
        close(descriptor);
    return result;
}
