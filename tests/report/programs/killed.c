/* Runs numbered jobs inside a scope that a kill leaves open. */
#include <lapse/trace.h>

#include <signal.h>
#include <stdio.h>

int main(void)
{
    TRACE_SCOPE("run");
    for (int job = 0; job < 40000; job++) {
        char name[20];
        snprintf(name, sizeof name, "job %d", job % 10);
        TRACE_SCOPE_DYNAMIC(name);
        for (int step = 0; step < 3; step++) {
            TRACE_SCOPE("step");
        }
    }
    raise(SIGKILL);
}
