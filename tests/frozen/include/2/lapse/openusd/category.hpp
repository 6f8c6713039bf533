/* OpenUSD's trace categories, and its names for threads. */
#ifndef LAPSE_OPENUSD_CATEGORY_HPP
#define LAPSE_OPENUSD_CATEGORY_HPP

#include <lapse/collector.h>
#include <lapse/openusd/bridge.hpp>
#include <lapse/openusd/locks.hpp>
#include <lapse/report_usd.h>

#include <cstdlib>
#include <map>

namespace lapse
{
namespace usd
{

using TraceCategoryId = uint32_t;

class TraceStringHash
{
public:
    /* Bernstein's hash, with exclusive or. Programs and files hold its values, so they must equal OpenUSD's. */
    template <int N> static constexpr uint32_t Hash(const char (&text)[N])
    {
        uint32_t hash = 5381;
        for (int i = 0; i + 1 < N; i++)
            hash = hash * 33 ^ static_cast<uint32_t>(text[i]);
        return hash;
    }
};

/* The names of the categories. An id may have several, and Lapse's own reports show the first. */
class TraceCategory
{
public:
    enum : TraceCategoryId { Default = 0 };

    template <int N> static constexpr TraceCategoryId CreateTraceCategoryId(const char (&text)[N])
    {
        return TraceStringHash::Hash(text);
    }

    LAPSE_SINGLETON_ static TraceCategory &GetInstance()
    {
        static TraceCategory *instance = new TraceCategory;
        return *instance;
    }

    void RegisterCategory(TraceCategoryId id, const std::string &name)
    {
        auto guard = bridge::Locks::Data();
        names_[id].push_back(name);
        if (names_[id].size() == 1 && recorded_ids_.emplace(name, id).second)
            lapse_category_name_number(id, name.c_str());
    }

    std::vector<std::string> GetCategories(TraceCategoryId id) const
    {
        auto guard = bridge::Locks::Data();
        return names_.count(id) ? names_.at(id) : std::vector<std::string>();
    }

    /* Lapse's own: the id of what a recording calls a category, which is its name or else its number. */
    TraceCategoryId FindRecorded(const char *text) const
    {
        auto guard = bridge::Locks::Data();
        auto named = recorded_ids_.find(text);
        return named != recorded_ids_.end() ? named->second
                                            : static_cast<TraceCategoryId>(std::strtoul(text, nullptr, 10));
    }

private:
    TraceCategory() : names_{ { Default, { "Default" } } } {}

    std::map<TraceCategoryId, std::vector<std::string>> names_;
    std::map<std::string, TraceCategoryId> recorded_ids_;
};

class TraceThreadId
{
public:
    /* The calling thread: "Main Thread", or "Thread" and the kernel's id for it. */
    TraceThreadId()
    {
        int64_t id = lapse_usd_thread_id();
        name_ = id ? "Thread " + std::to_string(id) : "Main Thread";
    }
    explicit TraceThreadId(std::string name) : name_(std::move(name)) {}

    const std::string &ToString() const { return name_; }
    bool operator==(const TraceThreadId &other) const { return name_ == other.name_; }

    /* Shorter names come first, so that numbers sort by their value. */
    bool operator<(const TraceThreadId &other) const
    {
        return name_.size() == other.name_.size() ? name_ < other.name_ : name_.size() < other.name_.size();
    }

private:
    std::string name_;
};

inline TraceThreadId TraceGetThreadId()
{
    return {};
}

} // namespace usd
} // namespace lapse

#endif
