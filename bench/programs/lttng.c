/* LTTng-UST, with a tracepoint for each end of a scope. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_events.h"
#include "measure.h"

CASE(scope, lttng_ust_tracepoint(bench, begin); lttng_ust_tracepoint(bench, end))
CASE(named, lttng_ust_tracepoint(bench, named, names[i % NAMES]); lttng_ust_tracepoint(bench, end))
CASE(counter, lttng_ust_tracepoint(bench, counter, (double)i))

int main(int count, char **arguments)
{
    static const struct bench_case cases[] = {
        { "scope", scope }, { "named", named }, { "counter", counter }, { NULL, NULL }
    };
    return measure(cases, count, arguments);
}
