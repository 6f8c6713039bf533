/* Records scopes at a steady rate, until it is killed.
 *
 *     paced SCOPES_A_SECOND BACKLOG
 *
 * A "request" holds nine scopes of three names. It first records BACKLOG scopes as fast as it can, and says "ready". */
#include <lapse/trace.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SCOPES_A_REQUEST = 10, BATCHES_A_SECOND = 500, SECOND_NS = 1000000000 };

static void record(long scopes)
{
    for (long i = 0; i < scopes / SCOPES_A_REQUEST; i++) {
        TRACE_SCOPE("request");
        for (int step = 0; step < 3; step++) {
            TRACE_SCOPE("step");
            {
                TRACE_SCOPE("read");
            }
            TRACE_SCOPE("write");
        }
    }
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    long rate = strtol(arguments[1], NULL, 10);
    record(strtol(arguments[2], NULL, 10));
    puts("ready");
    fflush(stdout);
    struct timespec due;
    for (clock_gettime(CLOCK_MONOTONIC, &due);; clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL)) {
        record(rate / BATCHES_A_SECOND);
        due.tv_nsec += SECOND_NS / BATCHES_A_SECOND;
        due.tv_sec += due.tv_nsec / SECOND_NS;
        due.tv_nsec %= SECOND_NS;
    }
}
