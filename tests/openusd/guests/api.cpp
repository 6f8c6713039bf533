// One source for OpenUSD and for lapse-pxr, with or without OpenUSD behind it. It uses the collector, reporters, trees
// and collections, and prints what it finds, leaving out the times that it didn't choose.
#include "pxr/base/arch/timing.h"
#include "pxr/base/trace/aggregateTree.h"
#include "pxr/base/trace/counterAccumulator.h"
#include "pxr/base/trace/eventTree.h"
#include "pxr/base/trace/reporter.h"
#include "pxr/base/trace/reporterDataSourceCollection.h"
#include "pxr/base/trace/reporterDataSourceCollector.h"
#include "pxr/base/trace/serialization.h"
#include "pxr/base/trace/trace.h"
#include "pxr/pxr.h"

#include <cmath>
#include <fstream>
#include <iostream>
#include <sstream>
#include <thread>

PXR_NAMESPACE_USING_DIRECTIVE

namespace
{

struct Render {
    static constexpr TraceCategoryId GetId() { return TraceCategory::CreateTraceCategoryId("Rendé"); }
    static bool IsEnabled() { return TraceCollector::IsEnabled(); }
};

struct Muted {
    static constexpr TraceCategoryId GetId() { return 7; }
    static bool IsEnabled() { return false; }
};

TraceCollector &Collector()
{
    return TraceCollector::GetInstance();
}

double Milliseconds(uint64_t ticks)
{
    return std::round(ArchTicksToSeconds(ticks) * 1e5) / 100;
}

// OpenUSD nests by time, so no two events may tie. Returns the time afterwards.
uint64_t Pass()
{
    uint64_t end = ArchGetTickTime() + ArchSecondsToTicks(1e-4);
    while (ArchGetTickTime() < end)
        continue;
    return end;
}

void Print(const TraceAggregateNodePtr &node, const std::string &path, int counter) // NOLINT(misc-no-recursion)
{
    std::string name = path + "/" + node->GetKey().GetString();
    std::cout << name << " x" << node->GetCount() << " counted " << node->GetExclusiveCounterValue(counter) << " of "
              << node->GetInclusiveCounterValue(counter) << "\n";
    for (const TraceAggregateNodePtr &child : node->GetChildren())
        Print(child, name, counter);
}

void Print(const TraceEventNodeRefPtr &node) // NOLINT(misc-no-recursion)
{
    std::cout << "(" << node->GetKey() << " in " << node->GetCategory()
              << (node->IsFromSeparateEvents() ? " paired" : "");
    for (const auto &attribute : node->GetAttributes()) {
        const TraceEventData &data = attribute.second;
        std::cout << " " << attribute.first << ":" << static_cast<int>(data.GetType()) << "="
                  << (data.GetString() ? *data.GetString()
                      : data.GetInt()  ? std::to_string(*data.GetInt())
                      : data.GetUInt() ? std::to_string(*data.GetUInt())
                      : data.GetBool() ? std::to_string(*data.GetBool())
                                       : std::to_string(*data.GetFloat()));
    }
    for (const TraceEventNodeRefPtr &child : node->GetChildrenRef())
        Print(child);
    std::cout << ")";
}

struct Printer : TraceCollection::Visitor {
    void OnBeginCollection() override { std::cout << "collection"; }
    void OnEndCollection() override { std::cout << "\n"; }
    void OnBeginThread(const TraceThreadId &id) override
    {
        std::cout << (id == TraceGetThreadId() ? " mine" : " other");
    }
    void OnEndThread(const TraceThreadId &) override { std::cout << ";"; }
    bool AcceptsCategory(TraceCategoryId id) override { return id == Render::GetId(); }
    void OnEvent(const TraceThreadId &, const TfToken &key, const TraceEvent &event) override
    {
        std::cout << " " << key << ":" << static_cast<int>(event.GetType()) << "=" << event.GetCounterValue();
    }
};

void Frame()
{
    constexpr static TraceStaticKeyData draw("draw"), rays("rays"), text("text"), rows("rows"), exact("exact"),
        ratio("ratio"), big("big"), timed("timed"), flash("flash");
    TRACE_FUNCTION()
    Pass();
    Collector().ScopeArgs(text, "q\"\\\n", rows, -3, exact, true, ratio, 2.0, big, UINT64_MAX);
    Collector().BeginScope<Render>(draw);
    Pass();
    Collector().RecordCounterDelta<Render>(rays, 2);
    Collector().MarkerEventStatic<Render>(flash);
    Collector().BeginEvent<Muted>("muted");
    Collector().EndEvent<Muted>("muted");
    Pass();
    Collector().EndScope<Render>(draw);
    uint64_t start = Pass(), stop = Pass();
    Collector().Scope<Render>(timed, start, stop);
    Pass();
    TRACE_MARKER("shown")
    TRACE_COUNTER_DELTA("rays", 1)
    TRACE_COUNTER_VALUE("depth", 4)
    Pass();
}

void Accumulating(const TraceReporterPtr &reporter)
{
    auto source = TraceReporterDataSourceCollector::New();
    for (int round = 0; round < 3; round++) {
        if (round == 2)
            reporter->ClearTree();
        Frame();
        reporter->UpdateTraceTrees();
        Print(reporter->GetAggregateTreeRoot(), "", reporter->GetCounterIndex(TfToken("rays")));
        std::cout << "rays " << reporter->GetCounters().find(TfToken("rays"))->second << " in steps "
                  << reporter->GetEventTree()->GetCounters().at(TfToken("rays")).size() << " markers "
                  << reporter->GetEventTree()->GetMarkers().at(TfToken("shown")).size() << "\n";
    }
    Print(reporter->GetEventRoot());
    std::cout << "\n";
    std::thread([] { Collector().MarkerEvent<Render>("elsewhere"); }).join();
    Printer printer;
    auto collections = source->ConsumeData();
    collections.front()->ReverseIterate(printer);
    for (const auto &collection : collections)
        collection->Iterate(printer);
}

void Serializing(const TraceReporterPtr &reporter)
{
    reporter->ClearTree();
    Frame();
    std::ofstream chrome("chrome.json");
    reporter->ReportChromeTracing(chrome);
    std::stringstream json, cut("{\"traceEvents\": [");
    std::cout << reporter->SerializeProcessedCollections(json) << "\n";
    std::ofstream("serialized.json") << json.str();
    std::string error;
    std::cout << !TraceSerialization::Read(cut, &error) << error.empty() << "\n";

    // The test may supply a file from the other library.
    std::ifstream theirs("given.json");
    std::shared_ptr<TraceCollection> read =
        TraceSerialization::Read(theirs ? static_cast<std::istream &>(theirs) : json);
    TraceReporterRefPtr other = TraceReporter::New("other", TraceReporterDataSourceCollection::New(read));
    other->UpdateTraceTrees();
    Print(other->GetEventRoot());
    std::cout << "\n" << other->GetLabel() << " " << other->GetCounters().find(TfToken("rays"))->second << "\n";
}

void Call(
    const char *name, double from_ms, double to_ms, const std::function<void()> &inside = [] {})
{
    Collector().BeginEventAtTime(name, from_ms);
    inside();
    Collector().EndEventAtTime(name, to_ms);
}

void ChosenTimes(const TraceReporterPtr &reporter, double end_ms)
{
    reporter->ClearTree();
    Call("A", 1, end_ms, [] {
        Call("B", 2, 20, [] { Call("A", 4, 12, [] { Call("C", 5, 6); }); });
        Collector().MarkerEventAtTime("moment", 25);
    });
    std::stringstream reports;
    reporter->Report(reports);
    reporter->Report(reports, 2);
    std::cout << reports.str();
    for (const TraceReporter::ParsedTree &parsed : TraceReporter::LoadReport(reports)) {
        TraceAggregateNodeRefPtr b = parsed.tree->GetRoot()->GetChild("Main Thread")->GetChild("A")->GetChild("B");
        std::cout << parsed.iterationCount << " " << b->GetCount() << " " << Milliseconds(b->GetInclusiveTime()) << " "
                  << Milliseconds(b->GetExclusiveTime()) << "\n";
    }
    std::cout << Milliseconds(reporter->GetEventTree()->GetMarkers().at(TfToken("moment"))[0].first) << "\n";

    reporter->GetAggregateTreeRoot()->MarkRecursiveChildren();
    TraceAggregateNodeRefPtr a = reporter->GetAggregateTreeRoot()->GetChild("Main Thread")->GetChild("A");
    std::cout << a->IsRecursionHead() << a->GetChild("B")->GetChild("A")->IsRecursionMarker() << " " << a->GetCount()
              << a->GetCount(true) << a->GetChild("C")->GetCount(true) << " "
              << Milliseconds(a->GetExclusiveTime(true) - a->GetExclusiveTime()) << "\n";
}

#ifdef PXR_VERSION
struct Listener : TfWeakBase {
    void Hear(const TraceCollectionAvailable &) { heard++; }
    int heard = 0;
};
#endif

} // namespace

int main()
{
    TraceCategory::GetInstance().RegisterCategory(Render::GetId(), "Render");
    TraceReporterPtr reporter = TraceReporter::GetGlobalReporter();
    reporter->SetShouldAdjustForOverheadAndNoise(false);
    std::cout << Collector().GetLabel() << "\n" << reporter->GetLabel() << "\n" << (Collector().GetScopeOverhead() > 0);
    Collector().SetEnabled(true);
    uint64_t before = ArchGetTickTime(), stamp = Collector().MarkerEvent("stamped");
    std::cout << (before <= stamp && stamp <= ArchGetTickTime()) << "\n";

    Accumulating(reporter);
    Serializing(reporter);
    ChosenTimes(reporter, 90000);
    ChosenTimes(reporter, 90);
#ifdef PXR_VERSION
    Listener listener;
    TfNotice::Register(TfCreateWeakPtr(&listener), &Listener::Hear);
    Collector().CreateCollection();
    return listener.heard == 1 ? 0 : 1;
#endif
}
