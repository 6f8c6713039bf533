// Reports on itself again and again while the recording is disturbed in the way that its argument names. It prints the
// number of "step" calls in each report.
#include <pxr/base/trace/reporter.h>
#include <pxr/base/trace/trace.h>

#include <atomic>
#include <csignal>
#include <iostream>
#include <sstream>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

PXR_NAMESPACE_USING_DIRECTIVE

static void Steps(int count)
{
    for (int i = 0; i < count; i++) {
        TRACE_SCOPE("step");
    }
}

// The steps since the last call.
static int Collect()
{
    TraceReporterPtr reporter = TraceReporter::GetGlobalReporter();
    reporter->ClearTree();
    reporter->UpdateTraceTrees();
    int count = 0;
    for (const lapse_usd_row &row : reporter->GetAggregateTreeRoot()->GetRows())
        count += row.name == std::string("step") ? static_cast<int>(row.count) : 0;
    return count;
}

static void Show()
{
    std::cout << Collect() << std::endl;
}

static void Descend(int levels)
{
    TraceCollector &collector = TraceCollector::GetInstance();
    for (int i = 0; i < levels; i++)
        collector.BeginEvent("step");
    for (int i = 0; i < levels; i++)
        collector.EndEvent("step");
}

static void Race()
{
    std::atomic<bool> is_done(false);
    std::thread worker([&] {
        Steps(100000);
        is_done = true;
    });
    int count = 0;
    while (!is_done)
        count += Collect();
    worker.join();
    std::cout << count + Collect() << std::endl;
}

static void Adjust()
{
    TraceAggregateNodeRefPtr root = TraceAggregateNode::New();
    TraceAggregateNodeRefPtr outer = root->Append(TfToken("outer"), 100000);
    outer->Append(TfToken("long"), 50000, 10);
    outer->Append(TfToken("noise"), 1000, 90);
    root->AdjustForOverheadAndNoise(100, 1);
    std::cout << outer->GetInclusiveTime() << " " << outer->GetExclusiveTime() << std::endl;
}

// Prints the count in a folded report of the last steps, and whether a second report and the tree's times are
// unchanged.
static void Fold()
{
    TraceReporterPtr reporter = TraceReporter::GetGlobalReporter();
    reporter->SetFoldRecursiveCalls(true);
    reporter->SetShouldAdjustForOverheadAndNoise(true);
    uint64_t time = reporter->GetAggregateTreeRoot()->GetChild("Main Thread")->GetInclusiveTime();
    std::stringstream first, second;
    reporter->Report(first);
    reporter->Report(second);
    TraceAggregateNodeRefPtr loaded = TraceReporter::LoadReport(first).at(0).tree->GetRoot()->GetChild("Main Thread");
    std::cout << loaded->GetChild("*step")->GetCount() << " " << (first.str() == second.str()) << " "
              << (reporter->GetAggregateTreeRoot()->GetChild("Main Thread")->GetInclusiveTime() == time) << " "
              << (loaded->GetInclusiveTime() < time) << std::endl;
}

// Forks while another thread is collecting, as it nearly always is. Each child collects its own steps.
static void ForkWhileCollecting()
{
    std::atomic<bool> is_done{ false };
    std::atomic<int> collections{ 0 };
    std::thread other([&] {
        for (; !is_done; collections++)
            TraceCollector::GetInstance().CreateCollection();
    });
    int failures = 0;
    for (int i = 0, status; i < 10 && !failures; i++) {
        for (int seen = collections; collections == seen;)
            usleep(100);
        if (fork() == 0) {
            alarm(20);
            Collect();
            Steps(7);
            _exit(Collect() != 7);
        }
        wait(&status);
        failures += status != 0;
    }
    is_done = true;
    other.join();
    std::cout << failures << std::endl;
}

int main(int, char **arguments)
{
    std::string way = arguments[1];
    TraceCollector &collector = TraceCollector::GetInstance();
    Show();
    lapse_options ring = {};
    ring.size = sizeof ring;
    ring.ring_bytes = 256 << 10;
    if (way == "ring")
        lapse_recording_start(nullptr, &ring);
    collector.SetEnabled(true);
    TRACE_SCOPE("open throughout");
    Steps(2);
    Show();
    if (way == "clear") {
        Steps(1);
        collector.Clear();
    } else if (way == "pause") {
        collector.BeginEvent("step");
        collector.SetEnabled(false);
        collector.EndEvent("step");
        collector.BeginEventAtTime("step", 1);
        Steps(1);
        collector.SetEnabled(true);
        collector.EndEventAtTime("step", 2);
    } else if (way == "ring") {
        Steps(200000);
        Collect();
    } else if (way == "fork" && fork() != 0) {
        wait(nullptr);
    } else if (way == "fork-while-collecting") {
        ForkWhileCollecting();
    } else if (way == "earlier") {
        for (double start_ms : { 50, 10, 10 }) {
            collector.BeginEventAtTime("step", start_ms);
            collector.EndEventAtTime("step", start_ms + 5);
            Show();
        }
        collector.BeginEventAtTime("step", ArchTicksToSeconds(ArchGetTickTime()) * 1000);
        collector.EndEvent("step");
    } else if (way == "deep") {
        Descend(50000);
    } else if (way == "race") {
        Race();
    } else if (way == "adjust") {
        Adjust();
    }
    Steps(3);
    Show();
    if (way == "deep")
        Fold();
    if (way == "kill")
        std::raise(SIGKILL);
}
