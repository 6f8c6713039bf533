/* How long many threads wait for each other while they record.
 *
 *     crowd THREADS SCOPES_EACH
 *
 * Lapse's locks sleep through syscall(), and it writes through pwritev(), so this program stands in for both and times
 * them. A thread's first event, which gets it a lane, is counted apart from the rest. */
#include "measure.h"

#include <lapse/trace.h>

#include <dlfcn.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { FUTEX_WAIT_IN_PROCESS = 128, MOST_CROWD = 1024 };

static __thread bool has_started;
static atomic_long waits[2], waited_ns[2], written_ns;

__attribute__((visibility("default"))) long syscall(long number, ...)
{
    static long (*_Atomic real)(long, ...);
    if (!real)
        real = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    long words[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(list, long);
    va_end(list);
    bool is_wait = number == SYS_futex && (int)words[1] == FUTEX_WAIT_IN_PROCESS;
    double start_ns = now_ns();
    long result = real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    waits[has_started] += is_wait;
    waited_ns[has_started] += is_wait ? (long)(now_ns() - start_ns) : 0;
    return result;
}

__attribute__((visibility("default"))) ssize_t pwritev64(int descriptor, const struct iovec *parts, int count,
                                                         off64_t offset)
{
    double start_ns = now_ns();
    ssize_t result = pwritev64v2(descriptor, parts, count, offset, 0);
    written_ns += (long)(now_ns() - start_ns);
    return result;
}

static void *work(void *unused)
{
    for (long i = 0; i < plan.iterations; i++) {
        TRACE_SCOPE("scope");
        if (!has_started)
            pthread_barrier_wait(&plan.barrier);
        has_started = true;
    }
    return unused;
}

int main(int count, char **arguments)
{
    long threads = count == 3 ? strtol(arguments[1], NULL, 10) : 0;
    if (threads < 1 || threads > MOST_CROWD)
        return 2;
    plan.iterations = strtol(arguments[2], NULL, 10);
    pthread_barrier_init(&plan.barrier, NULL, (unsigned)threads);
    static pthread_t all[MOST_CROWD];
    double start_ns = now_ns();
    for (long i = 0; i < threads; i++)
        pthread_create(&all[i], NULL, work, NULL);
    for (long i = 0; i < threads; i++)
        pthread_join(all[i], NULL);
    printf("{\"thread_ns\": %.0f, \"first_waits\": %ld, \"first_waited_ns\": %ld, \"waits\": %ld, \"waited_ns\": %ld, "
           "\"written_ns\": %ld}\n",
           (now_ns() - start_ns) * (double)threads, (long)waits[0], (long)waited_ns[0], (long)waits[1],
           (long)waited_ns[1], (long)written_ns);
    return 0;
}
