/* OpenUSD's classes, with every kind of key, name and argument. It prints how many names were built. */
#include <lapse/pxr.h>

#include <cstdio>
#include <stdexcept>
#include <unordered_set>

PXR_NAMESPACE_USING_DIRECTIVE

namespace
{

struct Token {
    const char *GetText() const { return "token"; }
};

struct Convertible {
    operator std::string() const { return "a name that is too long to lie inside a std::string"; }
};

enum class Mode : uint8_t { Fast = 7 };

int built;

std::string Build(const char *name)
{
    built++;
    return name;
}

void RunTimeNames(const char *p)
{
    TRACE_SCOPE_DYNAMIC(std::string(p));
    TRACE_SCOPE_DYNAMIC(Build("built") + "!");
    TRACE_SCOPE_DYNAMIC(Token());
    TRACE_SCOPE_DYNAMIC(Convertible());
    TRACE_SCOPE_DYNAMIC(std::string{ 'a', 'b' });
    TRACE_MARKER_DYNAMIC(Token());
    TRACE_COUNTER_VALUE_DYNAMIC(Build("built counter"), 2);
#if __cplusplus >= 201703L
    TRACE_SCOPE_DYNAMIC(std::string_view("viewed and more", 6));
    TraceCollector::GetInstance().MarkerEvent(std::string_view("viewed and more", 6));
#endif
}

void Throw()
{
    TRACE_SCOPE("thrown through");
    TraceAuto dynamic("thrown through too");
    throw std::runtime_error("out");
}

void Arguments()
{
    constexpr static TraceStaticKeyData scope("with arguments"), rows("rows");
    TraceScopeAuto with(scope, rows, -3, "exact", true, TraceKey(rows), uint64_t{ 1 } << 63, "ratio", 1.5, "text",
                        std::string("q\"\n"));
    TraceCollector::GetInstance().ScopeArgs(std::string("mode"), Mode::Fast, "token", Token());
    TraceCollector::GetInstance().StoreData(rows, 4.0F);
    LAPSE_SCOPE_WITH("with fields", LAPSE_FIELD("long", std::string(40, 'x')));
}

void Collector()
{
    constexpr static TraceStaticKeyData fixed("fixed"), counter("counter");
    constexpr static TraceStaticKeyData function(__func__, __PRETTY_FUNCTION__, "part");
    TraceCollector &collector = TraceCollector::GetInstance();
    TraceScopeAuto whole(function);
    TraceAuto suffixed(__func__, __PRETTY_FUNCTION__, std::string("suffix"));

    TraceCollector::TimeStamp start = collector.BeginEvent("event");
    collector.EndEvent(TraceDynamicKey(std::string("event")));
    collector.BeginScope(fixed, "n", 1);
    collector.EndScope(TraceKey(fixed));
    collector.BeginEvent(Convertible());
    collector.EndEvent(Convertible());
    TraceCollector::Scope(TraceStaticKeyData("interval"), start, start + 500);

    collector.MarkerEvent(Token());
    collector.MarkerEventStatic(fixed);
    collector.RecordCounterValue(counter, 100);
    collector.RecordCounterDelta("counter", 20);
    collector.RecordCounterDelta(TraceCollector::Key("counter"), 3);
    static TraceCounterHolder holder(counter);
    if (holder.IsEnabled())
        holder.Record(0.5, true);
}

bool KeysCompareByText()
{
    constexpr static TraceStaticKeyData one("same"), other("same"), third("different");
    std::unordered_set<TraceKey, TraceKey::HashFunctor> fixed = { one, other, third };
    std::unordered_set<TraceDynamicKey, TraceDynamicKey::HashFunctor> dynamic = { "token", Token(), std::string("b") };
    return one == other && one != third && one.GetString() == "same" && fixed.size() == 2 && dynamic.size() == 2;
}

} // namespace

int main()
{
    RunTimeNames("vexing");
    try {
        Throw();
    } catch (const std::runtime_error &) {
        TRACE_SCOPE("caught");
    }
    Arguments();
    Collector();
    std::printf("%d\n", built);
    return KeysCompareByText() ? 0 : 1;
}
