/* Records against a monotonic clock of its own, which moves only by the steps that its arguments give, in ns. */
#include <lapse/trace.h>

#include <stdlib.h>
#include <time.h>

static long long now_ns = 1000000000000;

__attribute__((visibility("default"))) int clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock;
    *time = (struct timespec){ now_ns / 1000000000, now_ns % 1000000000 };
    return 0;
}

int main(int count, char **arguments)
{
    TRACE_SCOPE("all");
    for (int i = 1; i < count; i++) {
        TRACE_SCOPE("step");
        now_ns += strtoll(arguments[i], NULL, 10);
    }
    return 0;
}
