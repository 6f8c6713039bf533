/* What a scope costs, for TraceCollector::GetScopeOverhead(). */
#include "runtime/record/control/overhead.h"
#include "runtime/os/clock.h"
#include "runtime/record/state.h"

#include <lapse/collector.h>

enum { STATED_SCOPES = 1024, CALIBRATION_NS = 200000 };

static double measure_ns(void)
{
    lapse_os_clock_choose();
    struct lapse_os_clock_sync first = lapse_os_clock_sync();
    struct lapse_overhead overhead = lapse_overhead_measure();
    struct lapse_os_clock_sync last;
    do
        last = lapse_os_clock_sync();
    while (last.monotonic_ns - first.monotonic_ns < CALIBRATION_NS);
    double ns_per_tick = (double)(last.monotonic_ns - first.monotonic_ns) / (double)(last.ticks - first.ticks);
    return (double)(overhead.inside_ticks + overhead.around_ticks) / STATED_SCOPES * ns_per_tick;
}

double lapse_scope_overhead_ns(void)
{
    static double measured_ns; /* under the recorder's lock */
    struct lapse_os_uninterrupted saved;
    if (!lapse_state_lock(&saved))
        return 0;
    double overhead_ns = measured_ns = measured_ns > 0 ? measured_ns : measure_ns();
    lapse_state_unlock(&saved);
    return overhead_ns;
}
