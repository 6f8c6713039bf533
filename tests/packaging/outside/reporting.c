/* A user's program that reports on itself. */
#include <lapse/report.h>
#include <lapse/trace.h>

int main(void)
{
    if (lapse_recording_enable() != 0)
        return 1;
    for (int i = 0; i < 3; i++) {
        TRACE_SCOPE("step");
    }
    struct lapse_report *report = NULL;
    struct lapse_report_options options = LAPSE_REPORT_OPTIONS(.format = "json");
    int status = lapse_report_open_recording(&report) != 0 || lapse_report_write(report, &options, stdout) != 0;
    lapse_report_close(report);
    return status;
}
