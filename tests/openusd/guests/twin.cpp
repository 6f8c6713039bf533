// One source for OpenUSD and for Lapse. It prints the tree report of named functions of every kind, or with a seed of a
// random call tree. Under OpenUSD it also writes twin.json.
#ifdef WITH_OPENUSD
#include <pxr/base/trace/reporter.h>
#include <pxr/base/trace/trace.h>
#else
#include <lapse/pxr.h>
#include <lapse/report.h>
#endif

#include <chrono>
#include <fstream>
#include <iostream>
#include <random>
#include <string>

PXR_NAMESPACE_USING_DIRECTIVE

namespace
{

// OpenUSD nests by time, so no two events may tie.
void Pass()
{
    auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(3);
    while (std::chrono::steady_clock::now() < end)
        continue;
}

void Hidden()
{
    TRACE_FUNCTION();
    Pass();
}

} // namespace

namespace geometry
{

struct Mesh {
    Mesh()
    {
        TRACE_FUNCTION();
        Pass();
    }
    ~Mesh()
    {
        TRACE_FUNCTION();
        Pass();
    }
    static int Build(const std::string &name)
    {
        TRACE_FUNCTION();
        Pass();
        TRACE_FUNCTION_SCOPE("faces");
        Pass();
        TRACE_FUNCTION_DYNAMIC(name);
        Pass();
        return 0;
    }
    bool operator<(const Mesh &) const
    {
        TRACE_FUNCTION();
        Pass();
        return false;
    }
    void operator()() const
    {
        TRACE_FUNCTION();
        Pass();
    }
};

template <class Item> struct Grid {
    const Item *Find(int) const
    {
        TRACE_FUNCTION();
        Pass();
        return nullptr;
    }
};

template <class Item> void Sort(Item)
{
    TRACE_FUNCTION();
    Pass();
}

} // namespace geometry

static void EveryKindOfFunction()
{
    geometry::Mesh mesh;
    geometry::Mesh::Build("cube");
    mesh();
    geometry::Sort(mesh < mesh); // NOLINT(misc-redundant-expression)
    geometry::Sort(1.5);
    geometry::Grid<float>().Find(1);
    Hidden();
    [] {
        TRACE_FUNCTION(); // NOLINT(bugprone-lambda-function-name)
        Pass();
    }();
    TraceCollector::GetInstance().BeginEvent("by key");
    Pass();
    TraceCollector::GetInstance().EndEvent("by key");
    TraceAuto automatic("automatic");
    Pass();
}

static void Branch(std::mt19937 &random, int depth) // NOLINT(misc-no-recursion)
{
    Pass();
    TRACE_SCOPE_DYNAMIC(std::string(1, static_cast<char>('a' + random() % 5)));
    for (unsigned children = depth ? random() % 4 : 0; children; children--)
        Branch(random, depth - 1);
    Pass();
}

int main(int count, char **arguments)
{
    TraceCollector::GetInstance().SetEnabled(true);
    std::mt19937 random(count > 1 ? std::stoul(arguments[1]) : 0);
    for (int i = 0; i < 8 && count > 1; i++)
        Branch(random, 5);
    if (count == 1)
        EveryKindOfFunction();
    TraceCollector::GetInstance().SetEnabled(false);
#ifdef WITH_OPENUSD
    TraceReporter::GetGlobalReporter()->SetShouldAdjustForOverheadAndNoise(false);
    TraceReporter::GetGlobalReporter()->Report(std::cout);
    std::ofstream json("twin.json");
    TraceReporter::GetGlobalReporter()->ReportChromeTracing(json);
    return 0;
#else
    struct lapse_report *report;
    struct lapse_report_options options = {};
    options.size = sizeof options;
    options.format = "usd";
    int error = lapse_report_open_recording(&report) || lapse_report_write(report, &options, stdout);
    lapse_report_close(report);
    return error;
#endif
}
