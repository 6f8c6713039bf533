// <lapse/pxr.h> before or after OpenUSD's own Trace headers.
#ifdef LAPSE_FIRST
#include <lapse/pxr.h>
#endif
#include <pxr/base/trace/reporter.h>
#include <pxr/base/trace/trace.h>
#ifndef LAPSE_FIRST
#include <lapse/pxr.h>
#endif

#include <iostream>

PXR_NAMESPACE_USING_DIRECTIVE

static_assert(std::is_same<PXR_NS::TraceCollector, lapse::TraceCollector>::value, "it is Lapse's in either order");

int main(int count, char **)
{
    constexpr static TraceStaticKeyData key("with arguments");
    TraceCollector::GetInstance().SetEnabled(true);
    {
        TRACE_SCOPE_DYNAMIC(TfToken("token"));
        TraceScopeAuto scope(key, "count", count);
        if (count)
            TRACE_MARKER("before an else");
        else
            return 1;
    }
    uint64_t before = lapse_now(), stamp = TraceCollector::GetInstance().MarkerEvent("stamped"), after = lapse_now();
    TraceReporterPtr reporter = TraceReporter::GetGlobalReporter();
    reporter->Report(std::cout);
    TfToken thread = reporter->GetAggregateTreeRoot()->GetChildren()[0]->GetKey();
    return before <= stamp && stamp <= after && thread == TraceGetThreadId().ToString() ? 0 : 1;
}
