/* The call tree in which the calls of one path are one node. Nothing here recurses, so a tree may be of any depth. */
#ifndef LAPSE_OPENUSD_AGGREGATE_TREE_HPP
#define LAPSE_OPENUSD_AGGREGATE_TREE_HPP

#include <lapse/openusd/event_tree.hpp>

namespace lapse
{
namespace usd
{

LAPSE_DECLARE_POINTERS_(TraceAggregateNode);
LAPSE_DECLARE_POINTERS_(TraceAggregateTree);

/* The root's children are the threads. Times are in ticks. */
class TraceAggregateNode : public tf::TfRefBase, public tf::TfWeakBase
{
public:
    using This = TraceAggregateNode;
    using ThisPtr = TraceAggregateNodePtr;
    using ThisRefPtr = TraceAggregateNodeRefPtr;
    using TimeStamp = TraceEvent::TimeStamp;

    static ThisRefPtr New() { return New(tf::TfToken("root"), 0, 0); }

    static ThisRefPtr New(const tf::TfToken &key, TimeStamp time, int count = 1, int exclusive_count = 1)
    {
        ThisRefPtr node = tf::TfCreateRefPtr(new This);
        node->key_ = key;
        node->Add(time, count, exclusive_count);
        return node;
    }

    ~TraceAggregateNode() override
    {
        bridge::dismantle(
            children_, [](This & node) -> auto & { return node.children_; });
    }

    /* Adds calls to the child of that key, which is made if need be, and returns it. */
    ThisRefPtr Append(const tf::TfToken &key, TimeStamp time, int count = 1, int exclusive_count = 1)
    {
        ThisRefPtr child = Ensure(key);
        child->Add(time, count, exclusive_count);
        children_time_ += time;
        return child;
    }

    /* Takes `subtree` as a child, or adds it to the child of the same key. */
    void Append(const ThisRefPtr &subtree)
    {
        std::deque<std::pair<This *, ThisRefPtr>> waiting = { { this, subtree } };
        for (; !waiting.empty(); waiting.pop_front()) {
            This &parent = *waiting.front().first;
            const ThisRefPtr &from = waiting.front().second;
            parent.children_time_ += from->time_;
            ThisRefPtr into = parent.GetChild(from->key_);
            if (!into) {
                parent.Adopt(from);
                continue;
            }
            into->Add(from->time_, from->count_, from->exclusive_count_);
            for (const auto &counter : from->counters_) {
                into->AppendInclusiveCounterValue(counter.first, counter.second.inclusive);
                into->AppendExclusiveCounterValue(counter.first, counter.second.exclusive);
            }
            for (const ThisRefPtr &child : from->children_)
                waiting.emplace_back(&*into, child);
        }
    }

    const tf::TfToken &GetKey() const { return key_; }
    TimeStamp GetInclusiveTime() const { return time_; }
    int GetExclusiveCount() const { return exclusive_count_; }

    /* With `recursive`, these include the calls that MarkRecursiveChildren() has folded into this node. */
    int GetCount(bool recursive = false) const { return count_ + (recursive ? folded_count_ : 0); }
    TimeStamp GetExclusiveTime(bool recursive = false) const
    {
        return time_ - std::min(time_, children_time_) + (recursive ? folded_time_ : 0);
    }

    /* An index is from TraceAggregateTree::GetCounterIndex(). The values are sums of deltas. */
    void AppendInclusiveCounterValue(int index, double value) { counters_[index].inclusive += value; }
    void AppendExclusiveCounterValue(int index, double value) { counters_[index].exclusive += value; }
    double GetInclusiveCounterValue(int index) const
    {
        return counters_.count(index) ? counters_.at(index).inclusive : 0;
    }
    double GetExclusiveCounterValue(int index) const
    {
        return counters_.count(index) ? counters_.at(index).exclusive : 0;
    }

    void CalculateInclusiveCounterValues()
    {
        std::vector<Placed> nodes = List();
        for (auto placed = nodes.rbegin(); placed != nodes.rend(); ++placed) {
            This &node = *placed->node;
            for (auto &counter : node.counters_)
                counter.second.inclusive = counter.second.exclusive;
            for (const ThisRefPtr &child : node.children_)
                for (const auto &counter : child->counters_)
                    node.AppendInclusiveCounterValue(counter.first, counter.second.inclusive);
        }
    }

    TraceAggregateNodePtrVector GetChildren() const { return { children_.begin(), children_.end() }; }
    const TraceAggregateNodeRefPtrVector &GetChildrenRef() const { return children_; }

    ThisRefPtr GetChild(const std::string &key) const { return GetChild(tf::TfToken(key)); }
    ThisRefPtr GetChild(const tf::TfToken &key) const
    {
        auto found = positions_.find(key);
        return found == positions_.end() ? ThisRefPtr() : children_[found->second];
    }

    /* For a program's own tree widget. */
    void SetExpanded(bool is_expanded) { is_expanded_ = is_expanded; }
    bool IsExpanded() const { return is_expanded_; }

    /* Takes `overhead` from each node for each call under it. A node whose time is then within 20 times the error of
     * its readings is noise: it gets no time, and its parent keeps that. Adds the number of nodes under this one to
     * `*descendants`. */
    void AdjustForOverheadAndNoise(TimeStamp overhead, TimeStamp quantum, uint64_t *descendants = nullptr)
    {
        std::vector<Placed> nodes = List();
        std::unordered_map<const This *, uint64_t> calls_under;
        for (auto placed = nodes.rbegin(); placed != nodes.rend(); ++placed) {
            This &node = *placed->node;
            uint64_t &calls = calls_under[&node];
            node.children_time_ = 0;
            for (const ThisRefPtr &child : node.children_) {
                uint64_t count = static_cast<uint64_t>(child->count_);
                calls += count + calls_under[&*child];
                child->time_ = child->time_ > 20 * count * quantum ? child->time_ : 0;
                node.children_time_ += child->time_;
            }
            node.time_ -= std::min(node.time_, calls * overhead);
        }
        if (descendants)
            *descendants += nodes.size() - 1;
    }

    /* Folds recursion as `lapse report --format usd --fold-recursion` does. The nodes and their own figures stay, so
     * don't look under a marker. Nodes that have no calls of their own are added where folded calls need them. */
    void MarkRecursiveChildren()
    {
        std::vector<lapse_usd_row> rows = GetRows();
        for (const Placed &placed : List()) {
            placed.node->folded_count_ = 0;
            placed.node->folded_time_ = 0;
            placed.node->is_head_ = false;
            placed.node->is_marker_ = true; /* unless the folded tree has it */
        }
        rows.resize(lapse_usd_fold(rows.data(), rows.size()));
        std::vector<This *> path;
        for (const lapse_usd_row &row : rows) {
            path.resize(row.depth);
            This &node = path.empty() ? *this : *path.back()->Ensure(tf::TfToken(row.name));
            node.is_marker_ = row.is_stub;
            if (!row.is_stub) {
                node.folded_count_ = static_cast<int>(row.count) - node.count_;
                node.folded_time_ = static_cast<TimeStamp>(row.exclusive_ns) - node.GetExclusiveTime();
                node.is_head_ = row.is_folded || node.folded_count_;
            }
            path.push_back(&node);
        }
    }

    /* Whether its calls were folded into another node, and whether others' calls were folded into it. */
    bool IsRecursionMarker() const { return is_marker_; }
    bool IsRecursionHead() const { return is_head_; }

    /* Lapse's own: this node, at depth 0, and those under it that have calls. The times are in ticks. */
    std::vector<lapse_usd_row> GetRows()
    {
        std::vector<lapse_usd_row> rows;
        for (const Placed &placed : List()) {
            const This &node = *placed.node;
            if (!node.is_for_folding_)
                rows.push_back({ node.key_.GetText(), static_cast<uint64_t>(node.count_),
                                 static_cast<int64_t>(node.time_), static_cast<int64_t>(node.GetExclusiveTime()), 0,
                                 placed.depth, false, false });
        }
        return rows;
    }

private:
    struct Placed {
        This *node;
        uint32_t depth;
    };

    struct CounterSums {
        double inclusive = 0, exclusive = 0;
    };

    TraceAggregateNode() = default;

    void Add(TimeStamp time, int count, int exclusive_count)
    {
        time_ += time;
        count_ += count;
        exclusive_count_ += exclusive_count;
        is_for_folding_ = false;
    }

    void Adopt(const ThisRefPtr &child)
    {
        positions_[child->key_] = children_.size();
        children_.push_back(child);
    }

    ThisRefPtr Ensure(const tf::TfToken &key)
    {
        ThisRefPtr child = GetChild(key);
        if (!child) {
            Adopt(child = New(key, 0, 0, 0));
            child->is_for_folding_ = true;
        }
        return child;
    }

    /* This node and all under it, each before its children. */
    std::vector<Placed> List()
    {
        std::vector<Placed> listed, waiting = { { this, 0 } };
        while (!waiting.empty()) {
            listed.push_back(waiting.back());
            waiting.pop_back();
            const TraceAggregateNodeRefPtrVector &children = listed.back().node->children_;
            for (auto child = children.rbegin(); child != children.rend(); ++child)
                waiting.push_back({ &**child, listed.back().depth + 1 });
        }
        return listed;
    }

    tf::TfToken key_;
    TimeStamp time_ = 0, children_time_ = 0, folded_time_ = 0;
    int count_ = 0, exclusive_count_ = 0, folded_count_ = 0;
    bool is_expanded_ = false, is_marker_ = false, is_head_ = false;
    bool is_for_folding_ = false; /* no call has been added to it */
    TraceAggregateNodeRefPtrVector children_;
    std::unordered_map<tf::TfToken, size_t, tf::TfToken::HashFunctor> positions_; /* in `children_` */
    std::map<int, CounterSums> counters_;
};

class TraceAggregateTree : public tf::TfRefBase, public tf::TfWeakBase
{
public:
    using This = TraceAggregateTree;
    using ThisPtr = TraceAggregateTreePtr;
    using ThisRefPtr = TraceAggregateTreeRefPtr;
    using TimeStamp = TraceEvent::TimeStamp;
    using EventTimes = std::map<tf::TfToken, TimeStamp>;
    using CounterMap = tf::TfHashMap<tf::TfToken, double, tf::TfToken::HashFunctor>;

    static ThisRefPtr New() { return tf::TfCreateRefPtr(new This); }

    TraceAggregateNodePtr GetRoot() const { return root_; }

    /* The time of each name, in which recursion counts once. */
    const EventTimes &GetEventTimes() const { return times_; }

    /* Each counter's last value. */
    const CounterMap &GetCounters() const { return counters_; }

    /* -1 if there is no such counter. */
    int GetCounterIndex(const tf::TfToken &key) const { return indices_.count(key) ? indices_.at(key) : -1; }

    /* Returns false if the index is negative, or it or the key is taken. */
    bool AddCounter(const tf::TfToken &key, int index, double value)
    {
        auto has_index = [index](const auto &counter) { return counter.second == index; };
        if (index < 0 || indices_.count(key) || std::any_of(indices_.begin(), indices_.end(), has_index))
            return false;
        indices_[key] = index;
        counters_[key] = value;
        next_index_ = std::max(next_index_, index + 1);
        return true;
    }

    void Clear()
    {
        root_ = TraceAggregateNode::New();
        times_.clear();
        counters_.clear();
        indices_.clear();
        next_index_ = 0;
    }

    /* `timeline` is the tree of `collection`. */
    void Append(const TraceEventTreeRefPtr &timeline, const TraceCollection &collection)
    {
        for (const TraceEventNodeRefPtr &thread : timeline->GetRoot()->GetChildrenRef()) {
            TraceAggregateNodeRefPtr node =
                root_->Append(thread->GetKey(), thread->GetEndTime() - thread->GetBeginTime());
            auto events = collection.GetLists().find(TraceThreadId(thread->GetKey().GetString()));
            if (events != collection.GetLists().end())
                AddEvents(*node, events->second);
        }
        root_->CalculateInclusiveCounterValues();
        UpdateCounters(collection);
    }

private:
    TraceAggregateTree() = default;

    int IndexOf(const tf::TfToken &counter)
    {
        auto found = indices_.emplace(counter, next_index_);
        next_index_ += found.second;
        return found.first->second;
    }

    void AddEvents(TraceAggregateNode &thread, const TraceEventList &events)
    {
        bridge::Tokens tokens;
        std::unordered_map<tf::TfToken, TimeStamp, tf::TfToken::HashFunctor> counted_until;
        bridge::nest(events, &thread, [&](TraceAggregateNode &parent, const bridge::Extent &extent) {
            const tf::TfToken &key = tokens[extent.event->GetKey()];
            if (extent.event->IsCounter())
                parent.AppendExclusiveCounterValue(IndexOf(key), extent.event->GetCounterValue());
            if (!bridge::is_call(extent))
                return &parent;
            TimeStamp &until = counted_until[key];
            times_[key] += std::max(until, extent.end) - std::max(until, extent.begin);
            until = std::max(until, extent.end);
            return &*parent.Append(key, extent.end - extent.begin);
        });
    }

    void UpdateCounters(const TraceCollection &collection)
    {
        bridge::AllCounters accumulator;
        accumulator.SetCurrentValues({ counters_.begin(), counters_.end() });
        accumulator.Update(collection);
        for (const auto &counter : accumulator.GetCurrentValues()) {
            IndexOf(counter.first);
            counters_[counter.first] = counter.second;
        }
    }

    TraceAggregateNodeRefPtr root_ = TraceAggregateNode::New();
    EventTimes times_;
    CounterMap counters_;
    std::map<tf::TfToken, int> indices_;
    int next_index_ = 0;
};

} // namespace usd
} // namespace lapse

#endif
