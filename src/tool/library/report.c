/* Opens traces and writes reports for <lapse/report.h>. */
#include "tool/library/open_report.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

int lapse_report_open(struct lapse_report **report, const char *const *paths, size_t count)
{
    bool has_paths = paths && count;
    for (size_t i = 0; has_paths && i < count; i++)
        has_paths = paths[i] != NULL;
    if (report)
        *report = NULL;
    if (!report || !has_paths)
        return library_fail(EINVAL, "lapse_report_open() needs a place for the report, and one or more paths.");
    GError *error = NULL;
    struct trace *trace = trace_open(paths, count, &error);
    if (!trace)
        return library_fail_with(EIO, error);
    *report = g_new(struct lapse_report, 1);
    **report = (struct lapse_report){ .selection = { .trace = trace, .filter = FILTER_NONE }, .snapshot = -1 };
    return 0;
}

void lapse_report_close(struct lapse_report *report)
{
    if (!report)
        return;
    selection_release(&report->selection);
    trace_close(report->selection.trace);
    if (report->snapshot >= 0)
        close(report->snapshot);
    g_free(report);
}

int lapse_report_write(struct lapse_report *report, const struct lapse_report_options *options, FILE *out)
{
    struct report_options chosen;
    int result = library_select(report, options, &chosen);
    if (result < 0)
        return result;
    if (!out)
        return library_fail(EINVAL, "lapse_report_write() needs a stream to write to.");
    GError *error = NULL;
    if (!report_check(&chosen, &error))
        return library_fail_with(EINVAL, error);
    if ((result = library_prepare(report)) < 0)
        return result;
    if (!report_write(out, &report->selection, &chosen, &error))
        return library_fail_with(EIO, error);
    if (fflush(out) == 0 && !ferror(out))
        return 0;
    int code = errno ? errno : EIO;
    library_fail(code, "cannot write the report: %s.", g_strerror(code));
    errno = code;
    return -code;
}

uint64_t lapse_report_problems(struct lapse_report *report, const char *key)
{
    uint64_t count = 0;
    for (enum problem problem = 0; report && problem < PROBLEM_KINDS; problem++)
        if (!key || strcmp(key, problem_key(problem)) == 0)
            count += trace_model(report->selection.trace)->problems[problem];
    return count;
}
