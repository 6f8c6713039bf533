/* The conditions of an Arrow stream, with the second release's layouts: `conditions2 TRACE` prints how many of its
 * scopes are named f* and start from 1 ns to 1 s. The frozen headers lack them, so they are declared here. */
#include <lapse/report_arrow.h>

#include <stdio.h>

struct condition {
    const char *column;
    const char *const *patterns;
    int64_t least;
    int64_t most;
};

struct table {
    uint64_t size;
    const char *name;
    const char *const *columns;
    uint64_t batch_rows;
    uint32_t trace_number;
    uint32_t flags;
    const struct condition *conditions;
};

int main(int count, char **arguments)
{
    const struct condition conditions[] = { { "name", (const char *[]){ "f*", NULL }, 0, 0 },
                                            { "start_ns", NULL, 1, 1000000000 },
                                            { NULL, NULL, 0, 0 } };
    struct table table = { sizeof table, "scopes", NULL, 0, 0, 0, conditions };
    struct lapse_report *report;
    struct ArrowArrayStream stream;
    struct ArrowArray batch;
    if (lapse_report_open(&report, (const char *const *)arguments + 1, (size_t)count - 1) < 0 ||
        lapse_report_stream(report, NULL, (const void *)&table, &stream) < 0 || stream.get_next(&stream, &batch))
        return 1;
    printf("%d\n", (int)batch.length);
    batch.release(&batch);
    stream.release(&stream);
    lapse_report_close(report);
    return 0;
}
