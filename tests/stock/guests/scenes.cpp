// A program on the real OpenUSD, built for each release. Its first argument chooses what it does, and a second one
// enables the collector.
#include <pxr/base/trace/reporter.h>
#include <pxr/base/trace/trace.h>

#include <csignal>
#include <dlfcn.h>
#include <fstream>
#include <iostream>
#include <map>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

PXR_NAMESPACE_USING_DIRECTIVE

static TraceCollector &Collector()
{
    return TraceCollector::GetInstance();
}

namespace shapes
{
template <typename T> struct Mesh {
    static void Build()
    {
        TRACE_FUNCTION();
        TRACE_FUNCTION_SCOPE("points");
    }
};
} // namespace shapes

static void EveryKind(const std::string &text)
{
    constexpr static TraceStaticKeyData outer("outer"), inner("inner"), paired("paired"), path("path"), depth("depth"),
        scale("scale"), is_root("is_root"), size("size");
    TraceScopeAuto scope(outer, path, text, depth, -3);
    TRACE_SCOPE_DYNAMIC("dynamic");
    Collector().ScopeArgs(size, uint64_t{ 7 });
    Collector().BeginScope(paired, is_root, true);
    {
        TraceScopeAuto nested(inner, scale, 0.5, path, "short");
        shapes::Mesh<int>::Build();
        TRACE_MARKER("marker");
        TRACE_MARKER_DYNAMIC("dynamic marker");
    }
    Collector().EndScope(paired);
    TRACE_COUNTER_DELTA("delta", 2);
    TRACE_COUNTER_VALUE("value", 1.5);
    TRACE_COUNTER_DELTA_DYNAMIC(std::string("dynamic delta"), -1);
    TRACE_COUNTER_VALUE_DYNAMIC(std::string("dynamic value"), 4);
}

static void WriteReport()
{
    std::ofstream file("own.json");
    TraceReporter::GetGlobalReporter()->ReportChromeTracing(file);
}

static void Kinds()
{
    for (int i = 0; i < 100; i++)
        EveryKind(std::string(2000, 'p'));
    WriteReport();
}

static void Outsize()
{
    EveryKind(std::string(3000000, 'p'));
    WriteReport();
}

static void Switches()
{
    EveryKind("before");
    {
        TRACE_SCOPE("begun while off");
        Collector().SetEnabled(true);
        EveryKind("cleared");
        Collector().Clear();
        EveryKind("during");
    }
    {
        TRACE_SCOPE("begun while on");
        Collector().SetEnabled(false);
        EveryKind("after");
    }
    WriteReport();
}

// Prints by how many KiB the second half raised the resident memory.
static void Memory()
{
    long pages[2];
    for (long &resident : pages) {
        for (int i = 0; i < 10000; i++) {
            constexpr static TraceStaticKeyData stray("stray");
            EveryKind(std::string(600, 'p'));
            Collector().ScopeArgs(stray, "in no scope");
        }
        long mapped;
        std::ifstream("/proc/self/statm") >> mapped >> resident;
    }
    std::cout << (pages[1] - pages[0]) * getpagesize() / 1024 << "\n";
}

static void Kill()
{
    TRACE_SCOPE("unfinished");
    TRACE_SCOPE_DYNAMIC("open");
    for (int i = 0; i < 100; i++)
        EveryKind("text");
    raise(SIGKILL);
}

static void Fork()
{
    pid_t child;
    {
        TRACE_SCOPE("around");
        TRACE_SCOPE_DYNAMIC("dynamic around");
        EveryKind("before");
        child = fork();
        EveryKind("in both");
    }
    if (child)
        waitpid(child, nullptr, 0);
}

static void Threads()
{
    std::thread threads[4];
    for (std::thread &thread : threads)
        thread = std::thread([] {
            for (int i = 0; i < 500; i++)
                EveryKind("text");
        });
    for (std::thread &thread : threads)
        thread.join();
    WriteReport();
}

// Each thread's first event is the end of a scope that took a while.
static void Sleep()
{
    auto sleep = [] {
        TRACE_SCOPE("parent");
        usleep(20000);
        TRACE_SCOPE("child");
        usleep(20000);
    };
    pid_t child = fork();
    sleep();
    std::thread(sleep).join();
    if (child)
        waitpid(child, nullptr, 0);
}

static void Steps()
{
    for (int i = 0; i < 30000; i++) {
        TRACE_SCOPE("step");
        TRACE_SCOPE("part");
    }
    TRACE_SCOPE("last");
}

static void MadeUpTimes()
{
    constexpr static TraceStaticKeyData key("made-up span");
    Collector().BeginEventAtTime("made up", 1);
    Collector().EndEventAtTime("made up", 2);
    Collector().MarkerEventAtTime("made-up marker", 3);
    TraceCollector::Scope(key, 10, 20);
    {
        TRACE_SCOPE("real");
    }
    WriteReport();
}

// The second is likely to be loaded where the first was.
static void Plugins()
{
    for (const char *path : { "./first.so", "./other.so" }) {
        void *plugin = dlopen(path, RTLD_LAZY);
        reinterpret_cast<int (*)()>(dlsym(plugin, "run"))();
        dlclose(plugin);
    }
}

int main(int, char **arguments)
{
    const std::map<std::string, void (*)()> scenes = {
        { "kinds", Kinds },     { "switches", Switches },   { "memory", Memory },   { "kill", Kill },
        { "fork", Fork },       { "threads", Threads },     { "steps", Steps },     { "sleep", Sleep },
        { "plugins", Plugins }, { "made-up", MadeUpTimes }, { "outsize", Outsize },
    };
    if (arguments[2])
        Collector().SetEnabled(true);
    scenes.at(arguments[1])();
    return 0;
}
