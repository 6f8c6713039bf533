/* One event as OpenUSD's collections hold it. Its time stamps are ArchGetTickTime()'s. */
#ifndef LAPSE_OPENUSD_EVENT_HPP
#define LAPSE_OPENUSD_EVENT_HPP

#include <lapse/openusd/category.hpp>
#include <lapse/trace.hpp>

namespace lapse
{
namespace usd
{

class TraceEventData;

class TraceEvent
{
public:
    using TimeStamp = uint64_t;
    using Key = TraceKey;

    enum class EventType : uint8_t { Unknown, Begin, End, Timespan, Marker, CounterDelta, CounterValue, ScopeData };
    enum class DataType : uint8_t { String, Boolean, Int, UInt, Float, Invalid };

    /* A constructor's first argument says which type of event it makes. Those with no time stamp read the clock. */
    enum BeginTag { Begin };
    enum EndTag { End };
    enum TimespanTag { Timespan };
    enum MarkerTag { Marker };
    enum CounterDeltaTag { CounterDelta };
    enum CounterValueTag { CounterValue };
    enum DataTag { Data };

    /* clang-format off */
    TraceEvent(BeginTag, const Key &key, TraceCategoryId id) : TraceEvent(Begin, key, Now(), id) {}
    TraceEvent(EndTag, const Key &key, TraceCategoryId id) : TraceEvent(End, key, Now(), id) {}
    TraceEvent(MarkerTag, const Key &key, TraceCategoryId id) : TraceEvent(Marker, key, Now(), id) {}
    TraceEvent(BeginTag, const Key &key, TimeStamp time, TraceCategoryId id)
        : TraceEvent(EventType::Begin, key, time, {}, id) {}
    TraceEvent(EndTag, const Key &key, TimeStamp time, TraceCategoryId id)
        : TraceEvent(EventType::End, key, time, {}, id) {}
    TraceEvent(MarkerTag, const Key &key, TimeStamp time, TraceCategoryId id)
        : TraceEvent(EventType::Marker, key, time, {}, id) {}
    TraceEvent(TimespanTag, const Key &key, TimeStamp start, TimeStamp end, TraceCategoryId id)
        : TraceEvent(EventType::Timespan, key, end, lapse_value_u64(start), id) {}
    TraceEvent(CounterDeltaTag, const Key &key, double delta, TraceCategoryId id)
        : TraceEvent(EventType::CounterDelta, key, Now(), lapse_value_f64(delta), id) {}
    TraceEvent(CounterValueTag, const Key &key, double value, TraceCategoryId id)
        : TraceEvent(EventType::CounterValue, key, Now(), lapse_value_f64(value), id) {}
    /* clang-format on */

    /* A string is borrowed: TraceEventList::StoreData() gives one that lasts. */
    template <typename Value>
    TraceEvent(DataTag, const Key &key, const Value &data, TraceCategoryId id)
        : TraceEvent(EventType::ScopeData, key, Now(), detail::value(data), id)
    {
    }

    /* Lapse's own, for any type. A timespan's `value` is its start. */
    TraceEvent(EventType type, const Key &key, TimeStamp time, lapse_value value, TraceCategoryId id)
        : key_(key), time_(time), value_(value), category_(id), type_(type)
    {
    }

    const Key &GetKey() const { return key_; }
    EventType GetType() const { return type_; }
    TraceCategoryId GetCategory() const { return category_; }

    /* A timespan's is its end. */
    TimeStamp GetTimeStamp() const { return time_; }
    void SetTimeStamp(TimeStamp time) { time_ = time; }

    /* Each of these is zero, or invalid data, for the other types of event. */
    TimeStamp GetStartTimeStamp() const { return type_ == EventType::Timespan ? value_.as.u64 : 0; }
    TimeStamp GetEndTimeStamp() const { return type_ == EventType::Timespan ? time_ : 0; }
    double GetCounterValue() const { return IsCounter() ? value_.as.f64 : 0; }
    inline TraceEventData GetData() const;

    /* Lapse's own. */
    bool IsCounter() const { return type_ == EventType::CounterDelta || type_ == EventType::CounterValue; }

private:
    static TimeStamp Now() { return tf::ArchGetTickTime(); }

    Key key_;
    TimeStamp time_;
    lapse_value value_;
    TraceCategoryId category_;
    EventType type_;
};

/* The value of a scope's argument. */
class TraceEventData
{
    using Type = TraceEvent::DataType;

public:
    TraceEventData() = default;
    explicit TraceEventData(bool flag) : type_(Type::Boolean), flag_(flag) {}
    explicit TraceEventData(int64_t number) : type_(Type::Int), signed_(number) {}
    explicit TraceEventData(uint64_t number) : type_(Type::UInt), unsigned_(number) {}
    explicit TraceEventData(double number) : type_(Type::Float), real_(number) {}
    explicit TraceEventData(std::string text) : type_(Type::String), text_(std::move(text)) {}

    Type GetType() const { return type_; }

    /* Each is null unless the data is of its type. */
    const bool *GetBool() const { return type_ == Type::Boolean ? &flag_ : nullptr; }
    const int64_t *GetInt() const { return type_ == Type::Int ? &signed_ : nullptr; }
    const uint64_t *GetUInt() const { return type_ == Type::UInt ? &unsigned_ : nullptr; }
    const double *GetFloat() const { return type_ == Type::Float ? &real_ : nullptr; }
    const std::string *GetString() const { return type_ == Type::String ? &text_ : nullptr; }

    /* `json` is OpenUSD's JsWriter, or anything with its calls. */
    template <typename Writer> void WriteJson(Writer &json) const
    {
        switch (type_) {
        case Type::Boolean:
            return (void)json.WriteValue(flag_);
        case Type::Int:
            return (void)json.WriteValue(signed_);
        case Type::UInt:
            return (void)json.WriteValue(unsigned_);
        case Type::Float:
            return (void)json.WriteValue(real_);
        case Type::String:
            return (void)json.WriteValue(text_);
        case Type::Invalid:
            return (void)json.WriteValue(nullptr);
        }
    }

private:
    Type type_ = Type::Invalid;
    bool flag_ = false;
    int64_t signed_ = 0;
    uint64_t unsigned_ = 0;
    double real_ = 0;
    std::string text_;
};

inline TraceEventData TraceEvent::GetData() const
{
    switch (type_ == EventType::ScopeData ? value_.type : uint32_t{ LAPSE_TYPE_NONE }) {
    case LAPSE_TYPE_BOOL:
        return TraceEventData(value_.as.u64 != 0);
    case LAPSE_TYPE_I32:
    case LAPSE_TYPE_I64:
        return TraceEventData(value_.as.i64);
    case LAPSE_TYPE_U32:
    case LAPSE_TYPE_U64:
        return TraceEventData(value_.as.u64);
    case LAPSE_TYPE_F32:
    case LAPSE_TYPE_F64:
        return TraceEventData(value_.as.f64);
    case LAPSE_TYPE_STRING:
        return TraceEventData(std::string(detail::text(value_.as.string).data));
    default:
        return {};
    }
}

} // namespace usd
} // namespace lapse

#endif
