/* Lists of events by thread, which reporters are built from. */
#ifndef LAPSE_OPENUSD_COLLECTION_HPP
#define LAPSE_OPENUSD_COLLECTION_HPP

#include <lapse/openusd/event.hpp>
#include <lapse/report_usd.h>

#include <algorithm>
#include <deque>
#include <list>

namespace lapse
{
namespace usd
{

/* Events keep their address while more are added. */
class TraceEventContainer
{
public:
    using const_iterator = std::deque<TraceEvent>::const_iterator;
    using const_reverse_iterator = std::deque<TraceEvent>::const_reverse_iterator;

    const_iterator begin() const { return events_.begin(); }
    const_iterator end() const { return events_.end(); }
    const_reverse_iterator rbegin() const { return events_.rbegin(); }
    const_reverse_iterator rend() const { return events_.rend(); }
    bool empty() const { return events_.empty(); }

    template <typename... Arguments> TraceEvent &emplace_back(Arguments &&...arguments)
    {
        events_.emplace_back(std::forward<Arguments>(arguments)...);
        return events_.back();
    }

    void Append(TraceEventContainer &&other)
    {
        events_.insert(events_.end(), other.begin(), other.end());
        other.events_.clear();
    }

private:
    std::deque<TraceEvent> events_;
};

/* Keeps copies of values for as long as it lives. */
class TraceDataBuffer
{
public:
    enum : size_t { DefaultAllocSize = 1024 };
    explicit TraceDataBuffer(size_t = DefaultAllocSize) {}

    template <typename Value> const Value *StoreData(const Value &value)
    {
        copies_.push_back(std::make_shared<Value>(value));
        return static_cast<const Value *>(copies_.back().get());
    }

    const char *StoreData(const char *text) { return StoreData(std::string(text))->c_str(); }

private:
    std::vector<std::shared_ptr<const void>> copies_;
};

/* One thread's events, with the keys and strings that they refer to. */
class TraceEventList : private TraceEventContainer
{
public:
    using TraceEventContainer::begin;
    using TraceEventContainer::const_iterator;
    using TraceEventContainer::const_reverse_iterator;
    using TraceEventContainer::end;
    using TraceEventContainer::rbegin;
    using TraceEventContainer::rend;

    TraceEventList() = default;
    TraceEventList(TraceEventList &&) = default;
    TraceEventList &operator=(TraceEventList &&) = default;

    bool IsEmpty() const { return empty(); }

    template <typename... Arguments> const TraceEvent &EmplaceBack(Arguments &&...arguments)
    {
        return emplace_back(std::forward<Arguments>(arguments)...);
    }

    /* The key, and the data, last as long as this list or one that it is appended to. */
    TraceKey CacheKey(const TraceDynamicKey &key)
    {
        using Name = TraceStaticKeyData::StringLiteral;
        auto &keys = Own().keys;
        auto found = keys.find(key);
        if (found == keys.end()) {
            found = keys.emplace(key, Name()).first;
            found->second = Name::Borrow(found->first.GetText());
        }
        return found->second;
    }

    template <typename Value> auto StoreData(const Value &value) { return Own().data.StoreData(value); }

    void Append(TraceEventList &&other)
    {
        stores_.splice(stores_.end(), other.stores_);
        TraceEventContainer::Append(std::move(other));
    }

private:
    struct Store {
        std::unordered_map<TraceDynamicKey, TraceStaticKeyData, TraceDynamicKey::HashFunctor> keys;
        TraceDataBuffer data;
    };

    Store &Own()
    {
        if (stores_.empty())
            stores_.emplace_back();
        return stores_.front();
    }

    std::list<Store> stores_;
};

class TraceCollection
{
public:
    using This = TraceCollection;
    using EventList = TraceEventList;
    using EventListPtr = std::unique_ptr<EventList>;

    class Visitor
    {
    public:
        virtual ~Visitor() = default;
        virtual void OnBeginCollection() = 0;
        virtual void OnEndCollection() = 0;
        virtual void OnBeginThread(const TraceThreadId &thread) = 0;
        virtual void OnEndThread(const TraceThreadId &thread) = 0;
        /* OnEvent() gets only the events for which this is true. */
        virtual bool AcceptsCategory(TraceCategoryId id) = 0;
        virtual void OnEvent(const TraceThreadId &thread, const tf::TfToken &key, const TraceEvent &event) = 0;
    };

    void AddToCollection(const TraceThreadId &thread, EventListPtr &&events)
    {
        if (events)
            lists_[thread].Append(std::move(*events));
        events.reset();
    }

    void Iterate(Visitor &visitor) const { Visit(visitor, false); }
    /* Each thread's events come last first. */
    void ReverseIterate(Visitor &visitor) const { Visit(visitor, true); }

    /* Lapse's own. */
    using Lists = std::map<TraceThreadId, EventList>;
    const Lists &GetLists() const { return lists_; }
    Lists &GetLists() { return lists_; }

    TraceCollection() = default;
    TraceCollection(TraceCollection &&) = default;
    TraceCollection &operator=(TraceCollection &&) = default;

private:
    inline void Visit(Visitor &visitor, bool is_reversed) const;

    Lists lists_;
};

/* The values that counters take, through any number of collections. */
class TraceCounterAccumulator
{
public:
    using CounterValues = std::vector<std::pair<TraceEvent::TimeStamp, double>>;
    using CounterValuesMap = std::unordered_map<tf::TfToken, CounterValues, tf::TfToken::HashFunctor>;
    using CounterMap = std::unordered_map<tf::TfToken, double, tf::TfToken::HashFunctor>;

    virtual ~TraceCounterAccumulator() = default;

    const CounterValuesMap &GetCounters() const { return histories_; }
    const CounterMap &GetCurrentValues() const { return values_; }
    void SetCurrentValues(const CounterMap &values) { values_ = values; }

    /* Applies the changes of all threads in time order. */
    inline void Update(const TraceCollection &collection);

protected:
    virtual bool _AcceptsCategory(TraceCategoryId id) = 0;

private:
    CounterValuesMap histories_;
    CounterMap values_;
};

} // namespace usd

namespace bridge
{

class AllCounters : public usd::TraceCounterAccumulator
{
    bool _AcceptsCategory(usd::TraceCategoryId) override { return true; }
};

/* Makes each key's token once. The keys must outlive it. */
class Tokens
{
public:
    const tf::TfToken &operator[](const TraceKey &key)
    {
        tf::TfToken &token = tokens_[key.GetSite()];
        return token.IsEmpty() ? token = tf::TfToken(key.GetText()) : token;
    }

private:
    std::unordered_map<const lapse_site *, tf::TfToken> tokens_;
};

/* Fills a collection with the events that lapse-report visits: give it Add(), and this as the context. */
class CollectionFiller
{
public:
    /* `offset_ns` is what the events' clock reads at tick 0. */
    CollectionFiller(usd::TraceCollection &collection, int64_t offset_ns)
        : collection_(collection), offset_ns_(offset_ns)
    {
    }

    static void Add(void *self, const lapse_usd_event *event) { static_cast<CollectionFiller *>(self)->Take(*event); }

private:
    void Take(const lapse_usd_event &event)
    {
        if (!list_ || thread_ != event.thread)
            list_ = &collection_.GetLists()[usd::TraceThreadId(thread_ = event.thread)];
        lapse_value value = event.type == LAPSE_USD_TIMESPAN ? lapse_value_u64(TicksAt(event.start_ns)) : event.value;
        if (value.type == LAPSE_TYPE_STRING)
            value.as.string = list_->StoreData(value.as.string);
        list_->EmplaceBack(static_cast<usd::TraceEvent::EventType>(event.type), list_->CacheKey(event.key),
                           TicksAt(event.time_ns), value,
                           *event.category ? usd::TraceCategory::GetInstance().FindRecorded(event.category) : 0);
    }

    uint64_t TicksAt(int64_t ns) const { return ticks_of(static_cast<long double>(ns) - offset_ns_); }

    usd::TraceCollection &collection_;
    int64_t offset_ns_;
    std::string thread_; /* of the last event, and its list */
    usd::TraceEventList *list_ = nullptr;
};

} // namespace bridge

inline void usd::TraceCollection::Visit(Visitor &visitor, bool is_reversed) const
{
    bridge::Tokens tokens;
    visitor.OnBeginCollection();
    for (const auto &thread : lists_) {
        auto visit = [&](const TraceEvent &event) {
            if (visitor.AcceptsCategory(event.GetCategory()))
                visitor.OnEvent(thread.first, tokens[event.GetKey()], event);
        };
        visitor.OnBeginThread(thread.first);
        if (is_reversed)
            std::for_each(thread.second.rbegin(), thread.second.rend(), visit);
        else
            std::for_each(thread.second.begin(), thread.second.end(), visit);
        visitor.OnEndThread(thread.first);
    }
    visitor.OnEndCollection();
}

inline void usd::TraceCounterAccumulator::Update(const TraceCollection &collection)
{
    std::multimap<TraceEvent::TimeStamp, const TraceEvent *> changes;
    for (const auto &thread : collection.GetLists())
        for (const TraceEvent &event : thread.second)
            if (event.IsCounter() && _AcceptsCategory(event.GetCategory()))
                changes.emplace(event.GetTimeStamp(), &event);
    bridge::Tokens tokens;
    for (const auto &change : changes) {
        const TraceEvent &event = *change.second;
        const tf::TfToken &name = tokens[event.GetKey()];
        double &value = values_[name];
        value = event.GetCounterValue() + (event.GetType() == TraceEvent::EventType::CounterDelta ? value : 0);
        histories_[name].emplace_back(change.first, value);
    }
}

} // namespace lapse

#endif
