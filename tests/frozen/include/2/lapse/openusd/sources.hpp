/* Where reporters get their collections: from the recording, through TraceCollector::CreateCollection(), or from the
 * program. Any thread may create a collection. */
#ifndef LAPSE_OPENUSD_SOURCES_HPP
#define LAPSE_OPENUSD_SOURCES_HPP

#include <lapse/openusd/collection.hpp>
#include <lapse/openusd/locks.hpp>
#include <lapse/report.h>

#include <functional>
#include <utility>

#if LAPSE_HAS_OPENUSD_
PXR_NAMESPACE_OPEN_SCOPE
class TfNotice;
class TfType;
PXR_NAMESPACE_CLOSE_SCOPE
#endif

namespace lapse
{
namespace bridge
{

using CollectionPtr = std::shared_ptr<usd::TraceCollection>;

/* Those who get each new collection. */
class Listeners
{
public:
    using Listener = std::function<void(const CollectionPtr &)>;

    LAPSE_SINGLETON_ static Listeners &GetInstance()
    {
        static Listeners *instance = new Listeners;
        return *instance;
    }

    void Add(const void *owner, Listener listener)
    {
        auto shared = std::make_shared<Listener>(std::move(listener));
        auto sending = Locks::Sending();
        auto data = Locks::Data();
        listeners_[owner].swap(shared);
    }

    /* Once this returns, the listener is not running on another thread. */
    void Remove(const void *owner)
    {
        std::shared_ptr<Listener> removed; /* it is destroyed with no lock held */
        auto sending = Locks::Sending();
        auto data = Locks::Data();
        listeners_[owner].swap(removed);
        listeners_.erase(owner);
    }

    void SendNewEvents()
    {
        auto sending = Locks::Sending();
        auto collection = std::make_shared<usd::TraceCollection>();
        CollectionFiller filler(*collection, fixed_offset_ns());
        if (lapse_usd_collect(filler.Add, &filler) != 0)
            std::fprintf(stderr, "lapse: %s\n", lapse_report_error());
        /* A listener may add and remove others. */
        for (const auto &listener : Map(listeners_))
            if (listeners_.count(listener.first))
                (*listener.second)(collection);
    }

private:
    using Map = std::map<const void *, std::shared_ptr<Listener>>;
    Map listeners_; /* a change needs both locks */
};

#if LAPSE_HAS_OPENUSD_

/* The TfNotice of a new collection. It is a template so that only a program that listens for it needs TfNotice's
 * header, and with that Python's. */
template <typename Notice, typename Type> class CollectionNotice : public Notice
{
public:
    CollectionNotice(CollectionPtr collection) : collection_(std::move(collection)) {}
    const CollectionPtr &GetCollection() const { return collection_; }

private:
    /* Declares the notice to OpenUSD when the program starts, and sends one for each collection. */
    struct Sender {
        Sender()
        {
            if (Type::template Find<CollectionNotice>().IsUnknown())
                Type::template Define<CollectionNotice, typename Type::template Bases<Notice>>();
            Listeners::GetInstance().Add(this, [](const CollectionPtr &sent) { CollectionNotice(sent).Send(); });
        }
        ~Sender() { Listeners::GetInstance().Remove(this); }
    };
    LAPSE_SINGLETON_ static Sender sender_;

    /* Naming its address makes `sender_` exist wherever this class is used. */
    using UsesSender = std::integral_constant<Sender *, &sender_>;

    CollectionPtr collection_;
};

template <typename Notice, typename Type>
typename CollectionNotice<Notice, Type>::Sender CollectionNotice<Notice, Type>::sender_;

#endif

} // namespace bridge

struct detail::Collections {
    static void Create() { bridge::Listeners::GetInstance().SendNewEvents(); }
};

namespace usd
{

#if LAPSE_HAS_OPENUSD_
using TraceCollectionAvailable = bridge::CollectionNotice<PXR_NS::TfNotice, PXR_NS::TfType>;
#endif

class TraceReporterDataSourceBase
{
public:
    using CollectionPtr = bridge::CollectionPtr;

    virtual ~TraceReporterDataSourceBase() = default;
    virtual void Clear() = 0;
    /* The collections that it has not given yet. */
    virtual std::vector<CollectionPtr> ConsumeData() = 0;
};

/* Gives the collections that it was made with. */
class TraceReporterDataSourceCollection : public TraceReporterDataSourceBase
{
public:
    using This = TraceReporterDataSourceCollection;
    using ThisRefPtr = std::unique_ptr<This>;

    /* Nothing changes a collection that a source holds, so it may be const, as it is in later releases of OpenUSD. */
    static ThisRefPtr New(const std::shared_ptr<const TraceCollection> &collection)
    {
        return New(std::vector<std::shared_ptr<const TraceCollection>>{ collection });
    }

    template <typename Collection = TraceCollection>
    static ThisRefPtr New(const std::vector<std::shared_ptr<Collection>> &collections)
    {
        ThisRefPtr source(new This);
        for (const auto &collection : collections)
            source->waiting_.push_back(std::const_pointer_cast<TraceCollection>(collection));
        return source;
    }

    void Clear() override { waiting_.clear(); }
    std::vector<CollectionPtr> ConsumeData() override { return std::exchange(waiting_, {}); }

private:
    std::vector<CollectionPtr> waiting_;
};

/* Gives every collection that is created while it lives, and creates one when it is asked for data. */
class TraceReporterDataSourceCollector : public TraceReporterDataSourceBase, public tf::TfWeakBase
{
public:
    using This = TraceReporterDataSourceCollector;
    using ThisPtr = tf::TfWeakPtr<This>;
    using ThisRefPtr = std::unique_ptr<This>;

    /* With `accepts`, it leaves out the collections that are created while that returns false. */
    static ThisRefPtr New(const std::function<bool()> &accepts = {})
    {
        ThisRefPtr source(new This);
        bridge::Listeners::GetInstance().Add(source.get(), [self = source.get(), accepts](const CollectionPtr &sent) {
            if (accepts && !accepts())
                return;
            auto guard = bridge::Locks::Data();
            self->waiting_.push_back(sent);
        });
        return source;
    }

    ~TraceReporterDataSourceCollector() override { bridge::Listeners::GetInstance().Remove(this); }

    void Clear() override { Take(); }

    std::vector<CollectionPtr> ConsumeData() override
    {
        bridge::Listeners::GetInstance().SendNewEvents();
        return Take();
    }

private:
    TraceReporterDataSourceCollector() = default;

    std::vector<CollectionPtr> Take()
    {
        auto guard = bridge::Locks::Data();
        return std::exchange(waiting_, {});
    }

    std::vector<CollectionPtr> waiting_;
};

using TraceReporterDataSourceCollectorPtr = TraceReporterDataSourceCollector::ThisPtr;

} // namespace usd
} // namespace lapse

#endif
