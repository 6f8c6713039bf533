// OpenUSD's Trace. It keeps its events in memory, so it counts them itself.
// With the arguments "report SCOPES", it times its own report and Chrome export of that many, nested three deep.
#include "measure.h"

#include <pxr/base/trace/reporter.h>
#include <pxr/base/trace/trace.h>

#include <fstream>

PXR_NAMESPACE_USING_DIRECTIVE

CASE(scope, TRACE_SCOPE("scope"))
CASE(named, TRACE_SCOPE_DYNAMIC(names[i % NAMES]))
CASE(counter, TRACE_COUNTER_DELTA("counter", 1))

static void nest(long rounds)
{
    while (rounds--) {
        TRACE_SCOPE("outer");
        TRACE_SCOPE("middle");
        TRACE_SCOPE("inner");
    }
}

static long Count(const TraceAggregateNodePtr &node) // NOLINT(misc-no-recursion)
{
    long count = 0;
    for (const TraceAggregateNodePtr &child : node->GetChildren())
        count += child->GetCount() + Count(child);
    return count;
}

static void TimeReports(long scopes, const TraceReporterPtr &reporter)
{
    nest(scopes / 3);
    double start_ns = now_ns();
    std::ofstream text("report.txt"), json("trace.json");
    reporter->Report(text);
    double middle_ns = now_ns();
    reporter->ReportChromeTracing(json);
    printf("{\"report_s\": %.3f, \"chrome_s\": %.3f}\n", (middle_ns - start_ns) / 1e9, (now_ns() - start_ns) / 1e9);
}

int main(int count, char **arguments)
{
    static const bench_case cases[] = {
        { "scope", scope }, { "named", named }, { "counter", counter }, { nullptr, nullptr }
    };
    TraceReporterPtr reporter = TraceReporter::GetGlobalReporter();
    TraceCollector::GetInstance().SetEnabled(getenv("BENCH_OFF") == nullptr);
    if (count == 3)
        TimeReports(strtol(arguments[2], nullptr, 10), reporter);
    else if (measure(cases, count, arguments) != 0)
        return 2;
    reporter->UpdateTraceTrees();
    long events = 0;
    for (const TraceAggregateNodePtr &thread : reporter->GetAggregateTreeRoot()->GetChildren())
        events += Count(thread);
    for (const auto &total : reporter->GetCounters())
        events += static_cast<long>(total.second);
    printf("{\"events\": %ld}\n", events);
    return 0;
}
