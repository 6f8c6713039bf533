/* Finds out who is listening, the first time that anyone asks.
 *
 * That may be in a constructor, on many threads at once, or from inside the NVTX tool that is being attached. Other
 * threads wait for the answer, so that none of their events is lost. */
#include "runtime/annotate/forward.h"
#include "runtime/annotate/span/log.h"
#include "runtime/annotate/span/site.h"
#include "runtime/os/thread.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

/* A stage is 0 at first, and the id of the process while a thread is running it. */
enum { DONE = -1 };

/* A tool that is attaching may wait for a thread of its own, which may call Lapse. That thread gives up in the end. */
enum { NAP_NS = 1000000, MAX_NAPS = 10000 };

static void run_once(atomic_int *stage, void (*run)(void *), void *argument)
{
    int runner = 0;
    if (atomic_compare_exchange_strong(stage, &runner, getpid())) {
        run(argument);
        *stage = DONE;
    }
    /* In the child of a fork, the parent's thread will never finish. */
    for (int naps = 0; *stage == getpid() && naps < MAX_NAPS; naps++)
        nanosleep(&(struct timespec){ .tv_nsec = NAP_NS }, NULL);
}

static void start_own_listeners(void *unused)
{
    (void)unused;
    lapse_record_resolve();
    lapse_span_filter_resolve();
    lapse_log_resolve();
}

static void attach_tool(void *library)
{
    if (library && lapse_forward_attach(library))
        __atomic_fetch_or(&lapse_gate, LAPSE_GATE_FORWARD, __ATOMIC_RELEASE);
}

static void resolve(void)
{
    static atomic_int starting, attaching;
    int saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    run_once(&starting, start_own_listeners, NULL);
    /* Every thread loads the tool for itself. One that waited for another to do so could be in a constructor, holding
     * the loader's lock. */
    run_once(&attaching, attach_tool, lapse_forward_load());
    /* Release, paired with the acquire below: whoever finds the gate resolved sees each listener ready. */
    __atomic_fetch_and(&lapse_gate, ~(uint32_t)LAPSE_GATE_UNRESOLVED, __ATOMIC_RELEASE);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

uint32_t lapse_gate_resolve(void)
{
    static LAPSE_THREAD_LOCAL volatile bool is_resolving;
    if (__atomic_load_n(&lapse_gate, __ATOMIC_RELAXED) & LAPSE_GATE_UNRESOLVED && !is_resolving) {
        is_resolving = true;
        resolve();
        is_resolving = false;
    }
    return __atomic_load_n(&lapse_gate, __ATOMIC_ACQUIRE) & ~(uint32_t)LAPSE_GATE_UNRESOLVED;
}
