/* The timeline of a collection: a tree with a node for each call, and the counters and markers beside it. */
#ifndef LAPSE_OPENUSD_EVENT_TREE_HPP
#define LAPSE_OPENUSD_EVENT_TREE_HPP

#include <lapse/openusd/collection.hpp>

#include <functional>

#if LAPSE_HAS_OPENUSD_
PXR_NAMESPACE_OPEN_SCOPE
class JsWriter;
PXR_NAMESPACE_CLOSE_SCOPE
#endif

namespace lapse
{
namespace usd
{

LAPSE_DECLARE_POINTERS_(TraceEventNode);
LAPSE_DECLARE_POINTERS_(TraceEventTree);

/* The root's children are the threads, and theirs are calls in the order in which they began. */
class TraceEventNode : public tf::TfRefBase
{
public:
    using TimeStamp = TraceEvent::TimeStamp;
    using AttributeData = TraceEventData;
    using AttributeMap = std::multimap<tf::TfToken, AttributeData>;

    static TraceEventNodeRefPtr New() { return New(tf::TfToken("root"), TraceCategory::Default, 0, 0, {}, false); }

    static TraceEventNodeRefPtr New(const tf::TfToken &key, TraceCategoryId category, TimeStamp begin, TimeStamp end,
                                    TraceEventNodeRefPtrVector &&children, bool is_from_separate_events)
    {
        TraceEventNodeRefPtr node = tf::TfCreateRefPtr(new TraceEventNode);
        node->key_ = key;
        node->category_ = category;
        node->begin_ = begin;
        node->end_ = end;
        node->children_ = std::move(children);
        node->is_from_separate_events_ = is_from_separate_events;
        return node;
    }

    ~TraceEventNode() override
    {
        bridge::dismantle(
            children_, [](TraceEventNode & node) -> auto & { return node.children_; });
    }

    void Append(TraceEventNodeRefPtr child) { children_.push_back(std::move(child)); }

    TraceEventNodeRefPtr Append(const tf::TfToken &key, TraceCategoryId category, TimeStamp begin, TimeStamp end,
                                bool is_from_separate_events)
    {
        Append(New(key, category, begin, end, {}, is_from_separate_events));
        return children_.back();
    }

    const tf::TfToken &GetKey() const { return key_; }
    TraceCategoryId GetCategory() const { return category_; }
    TimeStamp GetBeginTime() const { return begin_; }
    TimeStamp GetEndTime() const { return end_; }
    const TraceEventNodeRefPtrVector &GetChildrenRef() const { return children_; }
    const AttributeMap &GetAttributes() const { return attributes_; }
    void AddAttribute(const tf::TfToken &key, AttributeData data) { attributes_.emplace(key, std::move(data)); }

    /* Whether it was a begin and an end, rather than a timespan. */
    bool IsFromSeparateEvents() const { return is_from_separate_events_; }

    void SetBeginAndEndTimesFromChildren()
    {
        begin_ = children_.empty() ? 0 : UINT64_MAX;
        end_ = 0;
        for (const TraceEventNodeRefPtr &child : children_) {
            begin_ = std::min(begin_, child->begin_);
            end_ = std::max(end_, child->end_);
        }
    }

private:
    TraceEventNode() = default;

    tf::TfToken key_;
    TimeStamp begin_ = 0, end_ = 0;
    TraceCategoryId category_ = TraceCategory::Default;
    bool is_from_separate_events_ = false;
    TraceEventNodeRefPtrVector children_;
    AttributeMap attributes_;
};

} // namespace usd

namespace bridge
{

/* A call, or with equal times an argument or a counter's delta, which also lie inside a call. */
struct Extent {
    uint64_t begin, end;
    size_t order; /* in which they finished */
    const usd::TraceEvent *event;

    /* Where the times leave it open, what finished later is the outer. */
    bool Holds(const Extent &other) const { return other.end <= end && (other.order < order || other.begin < end); }

    bool operator<(const Extent &other) const
    {
        return begin != other.begin ? begin < other.begin : end != other.end ? end > other.end : order < other.order;
    }
};

/* An end closes the innermost begin of its key. A begin or an end with no partner is left out. */
inline std::vector<Extent> extents_of(const usd::TraceEventList &events)
{
    using Type = usd::TraceEvent::EventType;
    std::vector<Extent> extents;
    std::unordered_map<TraceKey, std::vector<uint64_t>, TraceKey::HashFunctor> begins;
    for (const usd::TraceEvent &event : events) {
        Type type = event.GetType();
        uint64_t end = event.GetTimeStamp(), begin = type == Type::Timespan ? event.GetStartTimeStamp() : end;
        if (type == Type::Begin) {
            begins[event.GetKey()].push_back(begin);
            continue;
        }
        if (type == Type::End) {
            std::vector<uint64_t> &open = begins[event.GetKey()];
            if (open.empty())
                continue;
            begin = open.back();
            open.pop_back();
        }
        if (type != Type::Marker && type != Type::CounterValue)
            extents.push_back({ begin, std::max(begin, end), extents.size(), &event });
    }
    return extents;
}

inline bool is_call(const Extent &extent)
{
    using Type = usd::TraceEvent::EventType;
    return extent.event->GetType() == Type::End || extent.event->GetType() == Type::Timespan;
}

/* Nests one thread's events by time. `place(parent, extent)` is called for each, outermost first, and returns the node
 * of a call. */
template <typename Node, typename Place> void nest(const usd::TraceEventList &events, Node *thread, Place place)
{
    std::vector<Extent> calls = extents_of(events);
    auto first_point = std::stable_partition(calls.begin(), calls.end(), is_call);
    std::vector<Extent> points(first_point, calls.end());
    calls.erase(first_point, calls.end());
    /* Of two calls with the same times, the later is the outer, unless they have no length. */
    std::sort(calls.begin(), calls.end(), [](const Extent &one, const Extent &other) {
        bool are_twins = one.begin == other.begin && one.end == other.end && one.begin != one.end;
        return are_twins ? one.order > other.order : one < other;
    });
    std::sort(points.begin(), points.end());

    std::vector<std::pair<const Extent *, Node *>> open;
    auto enter = [&](const Extent &extent) {
        while (!open.empty() && !open.back().first->Holds(extent))
            open.pop_back();
        Node *node = place(open.empty() ? *thread : *open.back().second, extent);
        if (is_call(extent) && extent.begin < extent.end)
            open.emplace_back(&extent, node);
    };
    auto point = points.begin();
    for (const Extent &call : calls) {
        /* A point at the very moment at which a call begins may be the last thing in the call before it. */
        for (; point != points.end() && point->begin <= call.begin; ++point)
            enter(*point);
        enter(call);
    }
    std::for_each(point, points.end(), enter);
}

} // namespace bridge

namespace usd
{

class TraceEventTree : public tf::TfRefBase, public tf::TfWeakBase
{
public:
    using CounterValues = TraceCounterAccumulator::CounterValues;
    using CounterValuesMap = TraceCounterAccumulator::CounterValuesMap;
    using CounterMap = TraceCounterAccumulator::CounterMap;
    using MarkerValues = std::vector<std::pair<TraceEvent::TimeStamp, TraceThreadId>>;
    using MarkerValuesMap = std::unordered_map<tf::TfToken, MarkerValues, tf::TfToken::HashFunctor>;
#if LAPSE_HAS_OPENUSD_
    using ExtraFieldFn = std::function<void(PXR_NS::JsWriter &)>;
#endif

    static TraceEventTreeRefPtr New()
    {
        return New(TraceEventNode::New(), {}, {});
    }

    static TraceEventTreeRefPtr New(TraceEventNodeRefPtr root, CounterValuesMap counters, MarkerValuesMap markers)
    {
        TraceEventTreeRefPtr tree = tf::TfCreateRefPtr(new TraceEventTree);
        tree->root_ = std::move(root);
        tree->counters_ = std::move(counters);
        tree->markers_ = std::move(markers);
        return tree;
    }

    static TraceEventTreeRefPtr New(const TraceCollection &collection, const CounterMap *initial_values = nullptr)
    {
        bridge::AllCounters counters;
        if (initial_values)
            counters.SetCurrentValues(*initial_values);
        counters.Update(collection);
        TraceEventTreeRefPtr tree = New(TraceEventNode::New(), counters.GetCounters(), {});
        for (const auto &thread : collection.GetLists())
            tree->AddThread(thread.first, thread.second);
        for (auto &marker : tree->markers_)
            std::sort(marker.second.begin(), marker.second.end());
        return tree;
    }

    const TraceEventNodeRefPtr &GetRoot() const
    {
        return root_;
    }
    const CounterValuesMap &GetCounters() const
    {
        return counters_;
    }
    const MarkerValuesMap &GetMarkers() const
    {
        return markers_;
    }

    CounterMap GetFinalCounterValues() const
    {
        CounterMap values;
        for (const auto &counter : counters_)
            if (!counter.second.empty())
                values[counter.first] = counter.second.back().second;
        return values;
    }

    /* The two trees then share the nodes of those calls. */
    void Merge(const TraceEventTreeRefPtr &other)
    {
        std::map<tf::TfToken, TraceEventNodeRefPtr> threads;
        for (const TraceEventNodeRefPtr &thread : root_->GetChildrenRef())
            threads[thread->GetKey()] = thread;
        for (const TraceEventNodeRefPtr &from : other->root_->GetChildrenRef()) {
            TraceEventNodeRefPtr &thread = threads[from->GetKey()];
            if (!thread)
                thread = root_->Append(from->GetKey(), from->GetCategory(), 0, 0, false);
            for (const TraceEventNodeRefPtr &call : TraceEventNodeRefPtrVector(from->GetChildrenRef()))
                thread->Append(call);
            thread->SetBeginAndEndTimesFromChildren();
        }
        MergeTimes(counters_, other->counters_);
        MergeTimes(markers_, other->markers_);
    }

    /* Returns the tree of that collection alone, whose counters go on from this one's. */
    TraceEventTreeRefPtr Add(const TraceCollection &collection)
    {
        CounterMap values = GetFinalCounterValues();
        TraceEventTreeRefPtr added = New(collection, &values);
        Merge(added);
        return added;
    }

    /* `json` is OpenUSD's JsWriter, or anything with its calls. `write_more` may add members to the outer object.
     * <lapse/openusd/serialization.hpp> defines this. */
    template <typename Writer>
    void WriteChromeTraceObject(Writer &json,
                                const std::common_type_t<std::function<void(Writer &)>> &write_more = {}) const;

private:
    TraceEventTree() = default;

    void AddThread(const TraceThreadId &id, const TraceEventList &events)
    {
        using Type = TraceEvent::EventType;
        bridge::Tokens tokens;
        TraceEventNodeRefPtr thread = root_->Append(tf::TfToken(id.ToString()), TraceCategory::Default, 0, 0, false);
        bridge::nest(events, &*thread, [&](TraceEventNode &parent, const bridge::Extent &extent) -> TraceEventNode * {
            const TraceEvent &event = *extent.event;
            if (bridge::is_call(extent))
                return &*parent.Append(tokens[event.GetKey()], event.GetCategory(), extent.begin, extent.end,
                                       event.GetType() == Type::End);
            if (event.GetType() == Type::ScopeData)
                parent.AddAttribute(tokens[event.GetKey()], event.GetData());
            return nullptr;
        });
        thread->SetBeginAndEndTimesFromChildren();
        for (const TraceEvent &event : events)
            if (event.GetType() == Type::Marker)
                markers_[tokens[event.GetKey()]].emplace_back(event.GetTimeStamp(), id);
    }

    template <typename Map> static void MergeTimes(Map &into, const Map &from)
    {
        for (const auto &named : from) {
            auto &list = into[named.first];
            auto middle = list.insert(list.end(), named.second.begin(), named.second.end());
            std::inplace_merge(list.begin(), middle, list.end(),
                               [](const auto &one, const auto &other) { return one.first < other.first; });
        }
    }

    TraceEventNodeRefPtr root_;
    CounterValuesMap counters_;
    MarkerValuesMap markers_;
};

} // namespace usd
} // namespace lapse

#endif
