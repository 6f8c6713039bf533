/* Finds out who is listening: the recorder, span layers and an NVTX tool.
 *
 * The first annotation may come from inside the program's allocator or a signal handler, where loading a library would
 * deadlock. So the tool is attached when this library is loaded, and an annotation that comes even earlier does not
 * reach it. An annotation attaches the tool only if the program has set the tool's variable since. */
#include "runtime/annotate/gate.h"

#include "runtime/annotate/openusd/global_trace.h"
#include "runtime/annotate/span/filter.h"
#include "runtime/os/once.h"
#include "runtime/os/thread.h"
#include "runtime/os/thread_exit.h"

#include <lapse/layer.h>
#include <stdatomic.h>
#include <string.h>

static atomic_bool is_constructed, has_begun_attaching;

/* The child of a fork may repeat this, and must not log each line twice. */
static void start_own_listeners(void *unused)
{
    (void)unused;
    static atomic_bool has_log;
    lapse_record_resolve();
    lapse_span_filter_resolve();
    const char *filter = lapse_filter_setting("LAPSE_LOG");
    if (filter && !atomic_exchange(&has_log, true))
        lapse_layer_add_log(strcmp(filter, "1") == 0 ? NULL : filter);
}

/* A fork in the middle of this leaves the tool half initialised, so that child forwards nothing. */
static void attach_tool(void *library)
{
    if (!atomic_exchange(&has_begun_attaching, true) && lapse_forward_attach(library))
        __atomic_fetch_or(&lapse_gate, LAPSE_GATE_FORWARD, __ATOMIC_RELEASE);
}

/* Other threads wait while one attaches, so that none of their events is lost.
 * Each loads the library itself: waiting for another thread to do so would deadlock if this one held the loader's lock.
 */
static void resolve_tool(void)
{
    static lapse_os_once_flag attaching;
    void *library = has_begun_attaching ? NULL : lapse_forward_load();
    if (library || has_begun_attaching)
        lapse_os_once(&attaching, attach_tool, library);
}

__attribute__((constructor(101))) static void construct(void)
{
    lapse_os_thread_exit_prepare();
    lapse_record_resolve();
    resolve_tool();
    lapse_global_trace_resolve();
    is_constructed = true;
}

uint32_t lapse_gate_resolve(void)
{
    static lapse_os_once_flag starting;
    static LAPSE_THREAD_LOCAL volatile bool is_resolving; /* the loader may call an allocator that is annotated */
    if (lapse_gate_peek() & LAPSE_GATE_UNRESOLVED && !is_resolving) {
        is_resolving = true;
        lapse_os_once(&starting, start_own_listeners, NULL);
        if (is_constructed) {
            resolve_tool();
            /* Release, paired with the acquire below: whoever finds the gate resolved sees each listener ready. */
            __atomic_fetch_and(&lapse_gate, ~(uint32_t)LAPSE_GATE_UNRESOLVED, __ATOMIC_RELEASE);
        }
        is_resolving = false;
    }
    return __atomic_load_n(&lapse_gate, __ATOMIC_ACQUIRE) & ~(uint32_t)LAPSE_GATE_UNRESOLVED;
}
