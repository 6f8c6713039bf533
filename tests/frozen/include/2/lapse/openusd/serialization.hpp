/* Collections and timelines as Trace Event JSON, in the form that OpenUSD writes and reads. */
#ifndef LAPSE_OPENUSD_SERIALIZATION_HPP
#define LAPSE_OPENUSD_SERIALIZATION_HPP

#include <lapse/openusd/event_tree.hpp>
#include <lapse/report.h>

#include <istream>
#include <iterator>
#include <sstream>

namespace lapse
{
namespace bridge
{

/* A time, which JSON has in microseconds. */
struct Microseconds {
    int64_t ns;
    operator double() const { return static_cast<double>(ns) / 1000; }
};

/* Those calls of OpenUSD's JsWriter that the writers here use. It ignores the stream's locale and flags. */
class JsonWriter
{
public:
    explicit JsonWriter(std::ostream &out) : out_(out)
    {
        reals_.imbue(std::locale::classic());
        reals_.precision(17);
    }

    void BeginObject() { Put("{", false); }
    void BeginArray() { Put("[", false); }
    void EndObject() { Close('}'); }
    void EndArray() { Close(']'); }
    void WriteKey(const std::string &key) { Put(Quoted(key) + ':', false); }

    void WriteValue(std::nullptr_t) { Put("null"); }
    void WriteValue(bool flag) { Put(flag ? "true" : "false"); }
    void WriteValue(const char *text) { Put(Quoted(text)); }
    void WriteValue(const std::string &text) { Put(Quoted(text)); }
    template <typename Integer> void WriteValue(Integer number) { Put(std::to_string(number)); }
    void WriteValue(Microseconds time)
    {
        Put(std::to_string(time.ns / 1000) + '.' + std::to_string(1000 + time.ns % 1000).substr(1));
    }

    /* It keeps a point, so that it is read back as a double. JSON has no number for an infinity or a NaN. */
    void WriteValue(double number)
    {
        reals_.str("");
        reals_ << number;
        std::string text = reals_.str();
        Put(!__builtin_isfinite(number) ? Quoted(text) : text.find_first_of(".e") == text.npos ? text + ".0" : text);
    }

private:
    static std::string Quoted(const std::string &text)
    {
        std::string quoted = "\"";
        for (char byte : text) {
            if (byte == '"' || byte == '\\')
                quoted += { '\\', byte };
            else if (static_cast<unsigned char>(byte) < ' ')
                quoted += { '\\', 'u', '0', '0', "01"[byte >> 4], "0123456789abcdef"[byte & 15] };
            else
                quoted += byte;
        }
        return quoted + '"';
    }

    void Put(const std::string &text, bool is_value = true)
    {
        out_.write(",", needs_comma_).write(text.data(), static_cast<std::streamsize>(text.size()));
        needs_comma_ = is_value;
    }

    void Close(char bracket)
    {
        out_.put(bracket);
        needs_comma_ = true;
    }

    std::ostream &out_;
    std::ostringstream reals_;
    bool needs_comma_ = false;
};

template <typename Writer> void write_members(Writer &) {}

template <typename Writer, typename Value, typename... Rest>
void write_members(Writer &json, const char *key, const Value &value, const Rest &...rest)
{
    json.WriteKey(key);
    json.WriteValue(value);
    bridge::write_members(json, rest...);
}

template <typename Writer>
void open_event(Writer &json, const char *phase, const std::string &thread, const tf::TfToken &name, uint64_t ticks)
{
    json.BeginObject();
    bridge::write_members(json, "ph", phase, "pid", 0, "tid", thread, "name", name.GetString(), "ts",
                          Microseconds{ ns_of(ticks) });
}

/* A key that repeats has a list of values. */
template <typename Writer> void write_arguments(Writer &json, const usd::TraceEventNode::AttributeMap &arguments)
{
    if (arguments.empty())
        return;
    json.WriteKey("args");
    json.BeginObject();
    for (auto next = arguments.begin(); next != arguments.end();) {
        auto end = arguments.upper_bound(next->first);
        bool repeats = std::next(next) != end;
        json.WriteKey(next->first.GetString());
        if (repeats)
            json.BeginArray();
        for (; next != end; ++next)
            next->second.WriteJson(json);
        if (repeats)
            json.EndArray();
    }
    json.EndObject();
}

template <typename Writer>
void write_call(Writer &json, const char *phase, const std::string &thread, const usd::TraceEventNode &call)
{
    std::string categories;
    for (const std::string &name : usd::TraceCategory::GetInstance().GetCategories(call.GetCategory()))
        categories += (categories.empty() ? "" : ",") + name;
    bridge::open_event(json, phase, thread, call.GetKey(), *phase == 'E' ? call.GetEndTime() : call.GetBeginTime());
    bridge::write_members(json, "cat", categories, "libTraceCatId", call.GetCategory());
    if (*phase == 'X')
        bridge::write_members(json, "dur", Microseconds{ ns_of(call.GetEndTime()) - ns_of(call.GetBeginTime()) });
    if (*phase != 'E')
        bridge::write_arguments(json, call.GetAttributes());
    json.EndObject();
}

/* A call is written, or ended, after those inside it, which is how a reader nests two that have the same times. */
template <typename Writer> void write_calls(Writer &json, const usd::TraceEventNode &thread)
{
    std::vector<std::pair<const usd::TraceEventNode *, size_t>> path = { { &thread, 0 } }; /* and its next child */
    for (;;) {
        const usd::TraceEventNode &node = *path.back().first;
        size_t next = path.back().second++;
        if (next < node.GetChildrenRef().size()) {
            path.emplace_back(&*node.GetChildrenRef()[next], 0);
            if (path.back().first->IsFromSeparateEvents())
                bridge::write_call(json, "B", thread.GetKey().GetString(), *path.back().first);
            continue;
        }
        path.pop_back();
        if (path.empty())
            return;
        bridge::write_call(json, node.IsFromSeparateEvents() ? "E" : "X", thread.GetKey().GetString(), node);
    }
}

template <typename Map> auto by_name(const Map &unordered)
{
    return std::map<tf::TfToken, typename Map::mapped_type>(unordered.begin(), unordered.end());
}

} // namespace bridge

namespace usd
{

template <typename Writer>
void TraceEventTree::WriteChromeTraceObject(Writer &json,
                                            const std::common_type_t<std::function<void(Writer &)>> &write_more) const
{
    json.BeginObject();
    json.WriteKey("traceEvents");
    json.BeginArray();
    for (const TraceEventNodeRefPtr &thread : root_->GetChildrenRef())
        bridge::write_calls(json, *thread);
    for (const auto &counter : bridge::by_name(counters_)) {
        for (const auto &sample : counter.second) {
            bridge::open_event(json, "C", "Main Thread", counter.first, sample.first);
            json.WriteKey("args");
            json.BeginObject();
            bridge::write_members(json, "value", sample.second);
            json.EndObject();
            json.EndObject();
        }
    }
    for (const auto &marker : bridge::by_name(markers_)) {
        for (const auto &instant : marker.second) {
            bridge::open_event(json, "I", instant.second.ToString(), marker.first, instant.first);
            bridge::write_members(json, "s", "t");
            json.EndObject();
        }
    }
    json.EndArray();
    if (write_more)
        write_more(json);
    json.EndObject();
}

class TraceSerialization
{
public:
    /* These return false if there is no collection, or the stream fails. */
    static bool Write(std::ostream &out, const std::shared_ptr<const TraceCollection> &collection)
    {
        return collection && WriteAll(out, { collection });
    }

    template <typename Collection = TraceCollection>
    static bool Write(std::ostream &out, const std::vector<std::shared_ptr<Collection>> &collections)
    {
        return !collections.empty() && WriteAll(out, { collections.begin(), collections.end() });
    }

    /* Returns null, and sets `*error`, if the rest of the stream is not JSON. */
    static std::unique_ptr<TraceCollection> Read(std::istream &in, std::string *error = nullptr)
    {
        std::string text(std::istreambuf_iterator<char>(in), {});
        auto collection = std::make_unique<TraceCollection>();
        bridge::CollectionFiller filler(*collection, 0);
        if (lapse_usd_parse(text.data(), text.size(), filler.Add, &filler) == 0)
            return collection;
        if (error)
            *error = lapse_report_error();
        return nullptr;
    }

private:
    static bool WriteAll(std::ostream &out, const std::vector<std::shared_ptr<const TraceCollection>> &collections)
    {
        TraceEventTreeRefPtr timeline = TraceEventTree::New();
        std::map<TraceThreadId, std::vector<const TraceEvent *>> raw_events;
        for (const auto &collection : collections) {
            if (!collection)
                continue;
            timeline->Add(*collection);
            for (const auto &thread : collection->GetLists())
                for (const TraceEvent &event : thread.second)
                    if (event.IsCounter() || event.GetType() == TraceEvent::EventType::ScopeData)
                        raw_events[thread.first].push_back(&event);
        }
        bridge::JsonWriter json(out);
        timeline->WriteChromeTraceObject(json, [&](bridge::JsonWriter &) {
            json.WriteKey("libTraceData");
            json.BeginObject();
            json.WriteKey("threadEvents");
            json.BeginArray();
            for (const auto &thread : raw_events)
                WriteRawEvents(json, thread.first, thread.second);
            json.EndArray();
            json.EndObject();
        });
        return !out.fail();
    }

    /* What a timeline can't give back: which changes were deltas, and the time of each argument. */
    static void WriteRawEvents(bridge::JsonWriter &json, const TraceThreadId &thread,
                               const std::vector<const TraceEvent *> &events)
    {
        json.BeginObject();
        bridge::write_members(json, "thread", thread.ToString());
        json.WriteKey("events");
        json.BeginArray();
        for (const TraceEvent *event : events) {
            json.BeginObject();
            bridge::write_members(json, "key", event->GetKey().GetText(), "category", event->GetCategory(), "ts",
                                  bridge::Microseconds{ bridge::ns_of(event->GetTimeStamp()) });
            if (event->IsCounter()) {
                bool is_delta = event->GetType() == TraceEvent::EventType::CounterDelta;
                bridge::write_members(json, "type", is_delta ? "CounterDelta" : "CounterValue", "value",
                                      event->GetCounterValue());
            } else {
                bridge::write_members(json, "type", "Data");
                json.WriteKey("data");
                event->GetData().WriteJson(json);
            }
            json.EndObject();
        }
        json.EndArray();
        json.EndObject();
    }
};

} // namespace usd
} // namespace lapse

#endif
