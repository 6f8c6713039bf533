/* Reads a trace twice under a limit on its address space, and says how each try ended: limited TRACE VIEW MIB. */
#include <lapse/report.h>

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>

static int read_once(const char *path, const char *view)
{
    struct lapse_report *report;
    struct lapse_report_options options = LAPSE_REPORT_OPTIONS(.view = view);
    FILE *nowhere = fopen("/dev/null", "w");
    int result = lapse_report_open(&report, &path, 1);
    if (result == 0)
        result = lapse_report_write(report, &options, nowhere);
    lapse_report_close(report);
    fclose(nowhere);
    return result;
}

int main(int count, char **arguments)
{
    rlim_t bytes = count == 4 ? strtoul(arguments[3], NULL, 10) << 20 : 0;
    if (!bytes || setrlimit(RLIMIT_AS, &(struct rlimit){ bytes, bytes }))
        return 1;
    for (int i = 0; i < 2; i++) {
        int result = read_once(arguments[1], arguments[2]);
        puts(result == 0 ? "done" : result == -ENOMEM ? "no memory" : lapse_report_error());
    }
    return 0;
}
