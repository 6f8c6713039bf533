/* OpenUSD's reporters. lapse-report lays out and folds their rows, as it does for `lapse report --format usd`.
 * One thread at a time may use a reporter. */
#ifndef LAPSE_OPENUSD_REPORTER_HPP
#define LAPSE_OPENUSD_REPORTER_HPP

#include <lapse/openusd/aggregate_tree.hpp>
#include <lapse/openusd/serialization.hpp>
#include <lapse/openusd/sources.hpp>

namespace lapse
{
namespace bridge
{

/* Sends to `out` what `write` puts in a FILE. */
template <typename Write> void write_through_file(std::ostream &out, Write write)
{
    char *text = nullptr;
    size_t bytes = 0;
    FILE *file = open_memstream(&text, &bytes);
    if (file)
        write(file);
    bool is_written = file && std::fclose(file) == 0;
    std::unique_ptr<char, void (*)(void *)> owner(text, std::free);
    if (is_written)
        out.write(text, static_cast<std::streamsize>(bytes));
    else
        out.setstate(std::ios::badbit);
}

/* A line of the tree report, with its figures for one iteration. */
struct ReportLine {
    double inclusive_ms = 0, count = 0;
    size_t depth = 0; /* 0 for a thread */
    std::string name;

    /* Returns false for a heading, or the stub of a folded call. */
    bool Parse(const std::string &line)
    {
        const std::string unit = " samples ";
        size_t end = line.find(unit), indent = end + unit.size() + 1;
        if (end == line.npos || indent + 2 > line.size())
            return false;
        std::istringstream figures(line.substr(0, end));
        figures.imbue(std::locale::classic());
        std::vector<double> numbers;
        std::string word;
        for (double number; figures >> number; figures >> word)
            numbers.push_back(number);
        size_t name_at = std::min(line.find_first_not_of(" |", indent), line.size());
        if (numbers.empty() || name_at < indent + 2)
            return false;
        inclusive_ms = numbers.size() > 1 ? numbers.front() : 0;
        count = numbers.back();
        depth = (name_at - indent) / 2 - 1;
        name = line.substr(indent + 2 * depth + 2);
        return true;
    }
};

} // namespace bridge

namespace usd
{

LAPSE_DECLARE_POINTERS_(TraceReporterBase);
LAPSE_DECLARE_POINTERS_(TraceReporter);

/* For a program's own reporters, which are given each collection of a source. */
class TraceReporterBase : public tf::TfRefBase, public tf::TfWeakBase
{
public:
    using This = TraceReporterBase;
    using ThisPtr = TraceReporterBasePtr;
    using ThisRefPtr = TraceReporterBaseRefPtr;
    using CollectionPtr = bridge::CollectionPtr;
    using DataSourcePtr = std::unique_ptr<TraceReporterDataSourceBase>;

    TraceReporterBase(DataSourcePtr source) : source_(std::move(source)) {}

    bool SerializeProcessedCollections(std::ostream &out) const { return TraceSerialization::Write(out, processed_); }

protected:
    virtual void _ProcessCollection(const CollectionPtr &collection) = 0;

    void _Update()
    {
        for (const CollectionPtr &collection : source_ ? source_->ConsumeData() : std::vector<CollectionPtr>()) {
            _ProcessCollection(collection);
            processed_.push_back(collection);
        }
    }

    void _Clear()
    {
        processed_.clear();
        if (source_)
            source_->Clear();
    }

private:
    DataSourcePtr source_;
    std::vector<CollectionPtr> processed_;
};

class TraceReporter : public TraceReporterBase
{
public:
    using This = TraceReporter;
    using ThisPtr = TraceReporterPtr;
    using ThisRefPtr = TraceReporterRefPtr;
    using Event = TraceEvent;
    using TimeStamp = TraceEvent::TimeStamp;
    using CounterMap = TraceAggregateTree::CounterMap;

    struct ParsedTree {
        TraceAggregateTreeRefPtr tree;
        int iterationCount;
    };

    static ThisRefPtr New(const std::string &label, DataSourcePtr source = nullptr)
    {
        return tf::TfCreateRefPtr(new This(label, std::move(source)));
    }

    /* It is never destroyed, so exit handlers may use it. */
    LAPSE_SINGLETON_ static TraceReporterPtr GetGlobalReporter()
    {
        static ThisRefPtr *global =
            new ThisRefPtr(New("Trace global reporter", TraceReporterDataSourceCollector::New()));
        return *global;
    }

    const std::string &GetLabel() const { return label_; }

    /* Adds the source's new collections to the trees. Each report does so first; the getters don't. */
    void UpdateTraceTrees() { _Update(); }

    void ClearTree()
    {
        aggregate_->Clear();
        timeline_ = TraceEventTree::New();
        _Clear();
    }

    void Report(std::ostream &out, int iterations = 1)
    {
        UpdateTraceTrees();
        TraceAggregateNodeRefPtr root = adjusts_ ? Adjusted() : TraceAggregateNodeRefPtr(GetAggregateTreeRoot());
        std::vector<lapse_usd_row> rows = root->GetRows();
        rows.erase(rows.begin());
        for (lapse_usd_row &row : rows) {
            row.depth--;
            row.inclusive_ns = bridge::ns_of(static_cast<uint64_t>(row.inclusive_ns));
            row.exclusive_ns = bridge::ns_of(static_cast<uint64_t>(row.exclusive_ns));
        }
        if (folds_) {
            rows.resize(lapse_usd_fold(rows.data(), rows.size()));
            GetAggregateTreeRoot()->MarkRecursiveChildren();
        }
        bridge::write_through_file(out, [&](FILE *file) {
            lapse_usd_write_tree(file, rows.data(), rows.size(), static_cast<uint64_t>(std::max(iterations, 1)));
        });
    }

    void ReportTimes(std::ostream &out)
    {
        UpdateTraceTrees();
        std::vector<lapse_usd_row> rows;
        for (const auto &named : aggregate_->GetEventTimes())
            rows.push_back({ named.first.GetText(), 0, bridge::ns_of(named.second), 0, 0, 0, false, false });
        bridge::write_through_file(out, [&](FILE *file) { lapse_usd_write_times(file, rows.data(), rows.size()); });
    }

    void ReportChromeTracing(std::ostream &out)
    {
        UpdateTraceTrees();
        bridge::JsonWriter json(out);
        timeline_->WriteChromeTraceObject(json);
    }

    /* Reads back each tree that Report() wrote to a stream, with the figures of all its iterations. */
    static std::vector<ParsedTree> LoadReport(std::istream &in)
    {
        const std::string iterations_heading = "Number of iterations: ";
        std::vector<ParsedTree> trees;
        TraceAggregateNodeRefPtrVector path; /* empty between trees */
        int iterations = 1;
        bridge::ReportLine row;
        for (std::string line; std::getline(in, line);) {
            line.erase(line.find_last_not_of('\r') + 1);
            if (line.rfind(iterations_heading, 0) == 0) {
                iterations = std::max(std::atoi(line.c_str() + iterations_heading.size()), 1);
            } else if (line.rfind("Tree view  =", 0) == 0) {
                trees.push_back({ TraceAggregateTree::New(), std::exchange(iterations, 1) });
                path.assign(1, trees.back().tree->GetRoot());
            } else if (line.empty()) {
                path.clear();
            } else if (!path.empty() && row.Parse(line)) {
                double times = trees.back().iterationCount;
                int count = static_cast<int>(__builtin_lround(row.count * times));
                path.resize(std::min(path.size(), row.depth + 1));
                path.push_back(path.back()->Append(tf::TfToken(row.name),
                                                   bridge::ticks_of(row.inclusive_ms * times * 1e6), count, count));
            }
        }
        return trees;
    }

    TraceAggregateNodePtr GetAggregateTreeRoot() const { return aggregate_->GetRoot(); }
    TraceEventNodeRefPtr GetEventRoot() const { return timeline_->GetRoot(); }
    TraceEventTreeRefPtr GetEventTree() const { return timeline_; }

    const CounterMap &GetCounters() const { return aggregate_->GetCounters(); }
    int GetCounterIndex(const tf::TfToken &key) const { return aggregate_->GetCounterIndex(key); }
    bool AddCounter(const tf::TfToken &key, int index, double value)
    {
        return aggregate_->AddCounter(key, index, value);
    }

    /* No report depends on this, in OpenUSD either. */
    void SetGroupByFunction(bool groups) { groups_ = groups; }
    bool GetGroupByFunction() const { return groups_; }

    void SetFoldRecursiveCalls(bool folds) { folds_ = folds; }
    bool GetFoldRecursiveCalls() const { return folds_; }

    /* It changes what Report() prints, and never the trees. */
    void SetShouldAdjustForOverheadAndNoise(bool adjusts) { adjusts_ = adjusts; }
    bool ShouldAdjustForOverheadAndNoise() const { return adjusts_; }

protected:
    TraceReporter(std::string label, DataSourcePtr source)
        : TraceReporterBase(std::move(source)), label_(std::move(label))
    {
    }

private:
    void _ProcessCollection(const CollectionPtr &collection) override
    {
        if (collection)
            aggregate_->Append(timeline_->Add(*collection), *collection);
    }

    /* A copy of the aggregate tree, less what recording cost. */
    TraceAggregateNodeRefPtr Adjusted() const
    {
        TraceAggregateNodeRefPtrVector path = { TraceAggregateNode::New() };
        for (const lapse_usd_row &row : GetAggregateTreeRoot()->GetRows()) {
            if (row.depth == 0)
                continue;
            path.resize(row.depth);
            path.push_back(path.back()->Append(tf::TfToken(row.name), static_cast<TimeStamp>(row.inclusive_ns),
                                               static_cast<int>(row.count)));
        }
        path[0]->AdjustForOverheadAndNoise(bridge::ticks_of(lapse_scope_overhead_ns()), tf::ArchGetTickQuantum());
        return path[0];
    } /* NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): the analyser loses count of shared pointers */

    std::string label_;
    bool groups_ = true, folds_ = false, adjusts_ = false;
    TraceAggregateTreeRefPtr aggregate_ = TraceAggregateTree::New();
    TraceEventTreeRefPtr timeline_ = TraceEventTree::New();
};

} // namespace usd
} // namespace lapse

#endif
