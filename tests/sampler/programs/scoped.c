/* Spins in one scope, and then in another on a thread of its own. */
#include "../guests/spin.h"

#include <lapse/trace.h>
#include <pthread.h>

SPINNER(in_first)
SPINNER(in_second)

static void *run_second(void *unused)
{
    TRACE_SCOPE("second");
    in_second(100);
    return unused;
}

int main(void)
{
    {
        TRACE_SCOPE("first");
        in_first(100);
    }
    pthread_t thread;
    return pthread_create(&thread, NULL, run_second, NULL) || pthread_join(thread, NULL);
}
