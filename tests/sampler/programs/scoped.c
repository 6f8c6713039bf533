/* Spins in one scope, and then in another on a thread of its own. With an argument, it awaits the samples of both. */
#include "../guests/spin.h"

#include <lapse/trace.h>
#include <pthread.h>

SPINNER(in_first)
SPINNER(in_second)

static int is_patient;

static void *run_second(void *unused)
{
    TRACE_SCOPE("second");
    in_second(100);
    if (is_patient)
        await_samples("in_second");
    return unused;
}

int main(int count, char **arguments)
{
    (void)arguments;
    is_patient = count > 1;
    {
        TRACE_SCOPE("first");
        in_first(100);
    }
    pthread_t thread;
    return pthread_create(&thread, NULL, run_second, NULL) || pthread_join(thread, NULL);
}
