/* The classes of OpenUSD's Trace library, as a thin layer over the C API. <lapse/trace.h> includes this in C++, and
 * <lapse/pxr.h> also puts them in OpenUSD's namespace. Any thread may use them. */
#ifndef LAPSE_TRACE_HPP
#define LAPSE_TRACE_HPP

#include <lapse/collector.h>
#include <lapse/recording.h>
#include <lapse/site.h>

extern "C++" {
#include <array>
#include <cstring>
#include <functional>
#include <initializer_list>

namespace lapse
{

/* A name that is known when compiling. Declare it `constexpr static`, so that it is looked up only once. */
class TraceStaticKeyData
{
public:
    class StringLiteral
    {
    public:
        constexpr StringLiteral() : text_(nullptr) {}
        template <size_t N> constexpr StringLiteral(const char (&text)[N]) : text_(text) {}

        /* For a name that is made at run time, and outlives the key. */
        static constexpr StringLiteral Borrow(const char *text) { return { text, 0 }; }

    private:
        friend class TraceStaticKeyData;
        constexpr StringLiteral(const char *text, int) : text_(text) {}
        const char *text_;
    };

    constexpr TraceStaticKeyData(StringLiteral name, uint32_t line = __builtin_LINE(),
                                 const char *file = __builtin_FILE())
        : site_{ LAPSE_SITE_VERSION, line, 0, 0, name.text_, nullptr, nullptr, file }
    {
    }

    /* From __func__ and __PRETTY_FUNCTION__. */
    constexpr TraceStaticKeyData(StringLiteral function, StringLiteral signature, StringLiteral name = {},
                                 uint32_t line = __builtin_LINE(), const char *file = __builtin_FILE())
        : site_{ LAPSE_SITE_VERSION, line, 0, 0, name.text_, function.text_, signature.text_, file }
    {
    }

    const char *GetText() const { return site_.function ? lapse_site_name(&site_) : detail::text(site_.name).data; }
    std::string GetString() const { return GetText(); }
    lapse_site *GetSite() const { return &site_; }

    bool operator==(const TraceStaticKeyData &other) const { return std::strcmp(GetText(), other.GetText()) == 0; }
    bool operator!=(const TraceStaticKeyData &other) const { return !(*this == other); }

private:
    mutable lapse_site site_;
};

namespace detail
{

/* Keys are equal, and hash alike, when their texts are. */
template <typename Key> struct Hashable {
    size_t Hash() const { return std::hash<std::string>()(static_cast<const Key *>(this)->GetText()); }
    friend bool operator==(const Key &one, const Key &other)
    {
        return std::strcmp(one.GetText(), other.GetText()) == 0;
    }
    friend bool operator!=(const Key &one, const Key &other) { return !(one == other); }
    struct HashFunctor {
        size_t operator()(const Key &key) const { return key.Hash(); }
    };
};

} // namespace detail

/* Refers to static key data, which must outlive it. */
class TraceKey : public detail::Hashable<TraceKey>
{
public:
    constexpr TraceKey(const TraceStaticKeyData &data) : data_(&data) {}
    const char *GetText() const { return data_->GetText(); }
    lapse_site *GetSite() const { return data_->GetSite(); }

private:
    const TraceStaticKeyData *data_;
};

/* Owns a name that was made at run time. */
class TraceDynamicKey : public detail::Hashable<TraceDynamicKey>
{
public:
    template <typename Name, typename = decltype(detail::text(std::declval<const Name &>()))>
    TraceDynamicKey(const Name &name) : TraceDynamicKey(detail::text(name))
    {
    }
    const char *GetText() const { return name_.c_str(); }

private:
    explicit TraceDynamicKey(lapse_text name) : name_(name.data, name.bytes) {}
    std::string name_;
};

namespace detail
{

/* These give a key whose text is terminated, and copy only a name that may not be. */
struct Borrowed {
    const char *text;
    const char *GetText() const { return text; }
};

inline Borrowed terminated(const char *name)
{
    return { name };
}

inline Borrowed terminated(const std::string &name)
{
    return { name.c_str() };
}

template <typename Token> auto terminated(const Token &token) -> decltype(token.GetText(), token)
{
    return token;
}

#if __cplusplus >= 201703L
template <typename Traits> TraceDynamicKey terminated(std::basic_string_view<char, Traits> view)
{
    return view;
}
#endif

inline void count(const TraceKey &key, double amount, bool is_delta)
{
    (is_delta ? lapse_site_add : lapse_site_set)(key.GetSite(), amount);
}

template <typename Name, typename = std::enable_if_t<!std::is_convertible<Name, TraceKey>::value>>
void count(const Name &name, double amount, bool is_delta)
{
    (is_delta ? lapse_counter_add : lapse_counter_set)(terminated(name).GetText(), amount);
}

/* A field's key is borrowed, so it cannot be a view, or a string that the argument only converts to. */
template <typename Key> auto key_text(const Key &key) -> decltype(key.GetText())
{
    return key.GetText();
}

template <typename Allocator>
const char *key_text(const std::basic_string<char, std::char_traits<char>, Allocator> &key)
{
    return key.c_str();
}

inline const char *key_text(const char *key)
{
    return key;
}

inline void fill(lapse_field *) {}

template <typename Key, typename Value, typename... Rest>
void fill(lapse_field *field, const Key &key, const Value &it, const Rest &...rest)
{
    *field = { key_text(key), value(it) };
    fill(field + 1, rest...);
}

template <typename... Arguments> std::array<lapse_field, sizeof...(Arguments) / 2> fields(const Arguments &...arguments)
{
    static_assert(sizeof...(Arguments) % 2 == 0, "arguments come in pairs of a name and a value");
    std::array<lapse_field, sizeof...(Arguments) / 2> result = {};
    fill(result.data(), arguments...);
    return result;
}

inline uint64_t enter_with(lapse_site *site, std::initializer_list<lapse_field> list, uintptr_t anchor)
{
    return lapse_site_enter_with(site, list.begin(), list.size(), anchor);
}

inline void add_fields(std::initializer_list<lapse_field> list)
{
    lapse_scope_add_fields(list.begin(), list.size());
}

/* Time stamps that are lapse_now()'s. <lapse/openusd/drop_in.hpp> has the other kind. */
struct Nanoseconds {
    static uint64_t Now() { return lapse_now(); }
    static uint64_t FromLength(double ns) { return static_cast<uint64_t>(__builtin_llround(ns)); }
    static uint64_t NsAtMilliseconds(double ms) { return ms > 0 ? FromLength(ms * 1e6) : 0; }
    static void RecordScope(uint32_t category, const char *key, uint64_t start, uint64_t stop)
    {
        lapse_interval_record_in(category, key, start, stop);
    }
};

/* The category of the macros. Another is any type with these two functions. */
struct DefaultCategory {
    static constexpr uint32_t GetId() { return 0; }
    static bool IsEnabled() { return lapse_is_listening(); }
};

/* Defined by <lapse/openusd/sources.hpp>. */
struct Collections;

/* The members of a TraceCollector, which is `Self`. */
template <typename Self, typename Clock> class Collector
{
public:
    using This = Self;
    using ThisPtr = Self *;
    using Key = TraceDynamicKey;
    using TimeStamp = uint64_t;
    using DefaultCategory = detail::DefaultCategory;

    static Self &GetInstance()
    {
        static Self instance;
        return instance;
    }

    /* Also true while only an NVTX tool is attached, since that gets the events too. */
    static bool IsEnabled() { return lapse_is_listening(); }

    /* Enabling starts a recording in memory if there is none. */
    void SetEnabled(bool enabled) { enabled ? (void)lapse_recording_enable() : lapse_recording_disable(); }
    void Clear() { lapse_recording_clear(); }

    /* Lapse doesn't trace Python's calls, so this stays off. */
    bool IsPythonTracingEnabled() const { return false; }
    void SetPythonTracingEnabled(bool) {}

    TimeStamp GetScopeOverhead() const { return Clock::FromLength(lapse_scope_overhead_ns()); }

    const std::string &GetLabel() const
    {
        static const std::string &label = *new std::string("TraceRegistry global collector");
        return label;
    }

    /* Gives the events that have finished since the last call to every reporter and listener. */
    template <typename Sender = Collections> void CreateCollection() { Sender::Create(); }

    /* These return the time, or 0 while nobody is listening. */
    template <typename Category = DefaultCategory, typename Name> TimeStamp BeginEvent(const Name &key)
    {
        BeginScope<Category>(key);
        return Now<Category>();
    }

    template <typename Category = DefaultCategory, typename Name> TimeStamp EndEvent(const Name &key)
    {
        EndScope<Category>(key);
        return Now<Category>();
    }

    template <typename Category = DefaultCategory, typename Name> TimeStamp MarkerEvent(const Name &key)
    {
        if (Category::IsEnabled())
            lapse_marker_record_in(Category::GetId(), detail::terminated(key).GetText());
        return Now<Category>();
    }

    /* `ms` counts from time stamp 0. */
    template <typename Category = DefaultCategory, typename Name> void BeginEventAtTime(const Name &key, double ms)
    {
        if (IsMatching<Category>())
            lapse_scope_begin_at(Category::GetId(), detail::terminated(key).GetText(), Clock::NsAtMilliseconds(ms));
    }

    template <typename Category = DefaultCategory, typename Name> void EndEventAtTime(const Name &key, double ms)
    {
        if (IsMatching<Category>())
            lapse_scope_end_at(detail::terminated(key).GetText(), Clock::NsAtMilliseconds(ms));
    }

    template <typename Category = DefaultCategory, typename Name> void MarkerEventAtTime(const Name &key, double ms)
    {
        if (Category::IsEnabled())
            lapse_marker_record_at(Category::GetId(), detail::terminated(key).GetText(), Clock::NsAtMilliseconds(ms));
    }

    template <typename Category = DefaultCategory> void MarkerEventStatic(const TraceKey &key)
    {
        if (std::is_same<Category, DefaultCategory>::value)
            lapse_site_mark(key.GetSite());
        else
            MarkerEvent<Category>(key);
    }

    template <typename Category = DefaultCategory, typename Name, typename... Arguments>
    void BeginScope(const Name &key, const Arguments &...arguments)
    {
        if (IsMatching<Category>())
            lapse_scope_begin_in(Category::GetId(), detail::terminated(key).GetText(),
                                 detail::fields(arguments...).data(), sizeof...(Arguments) / 2);
    }

    template <typename Category = DefaultCategory, typename Name> void EndScope(const Name &key)
    {
        if (IsMatching<Category>())
            lapse_scope_end(detail::terminated(key).GetText());
    }

    /* Something of the calling thread that has finished. */
    template <typename Category = DefaultCategory, typename Name>
    static void Scope(const Name &key, TimeStamp start, TimeStamp stop)
    {
        if (Category::IsEnabled())
            Clock::RecordScope(Category::GetId(), detail::terminated(key).GetText(), start, stop);
    }

    /* Gives pairs of a name and a value to the innermost scope. */
    template <typename Category = DefaultCategory, typename... Arguments> void ScopeArgs(const Arguments &...arguments)
    {
        if (Category::IsEnabled())
            lapse_scope_add_fields(detail::fields(arguments...).data(), sizeof...(Arguments) / 2);
    }

    template <typename Category = DefaultCategory, typename Name, typename Value>
    void StoreData(const Name &key, const Value &value)
    {
        ScopeArgs<Category>(key, value);
    }

    template <typename Category = DefaultCategory, typename Name> void RecordCounterDelta(const Name &key, double delta)
    {
        Count<Category>(key, delta, true);
    }

    template <typename Category = DefaultCategory, typename Name> void RecordCounterValue(const Name &key, double value)
    {
        Count<Category>(key, value, false);
    }

    Collector(const Collector &) = delete;
    Collector &operator=(const Collector &) = delete;

protected:
    constexpr Collector() = default;

private:
    template <typename Category> static TimeStamp Now() { return Category::IsEnabled() ? Clock::Now() : 0; }

    /* Begins and ends are matched even while the recording is disabled. */
    template <typename Category> static bool IsMatching()
    {
        return Category::IsEnabled() || lapse_gate_has(LAPSE_GATE_PAUSED);
    }

    template <typename Category, typename Name> static void Count(const Name &key, double amount, bool is_delta)
    {
        if (!Category::IsEnabled())
            return;
        if (std::is_same<Category, DefaultCategory>::value)
            detail::count(key, amount, is_delta);
        else
            lapse_counter_record_in(Category::GetId(), detail::terminated(key).GetText(), amount, is_delta);
    }
};

} // namespace detail

/* The process's recording. A key is of any key type above, or anything that a run-time name may be. Time stamps are
 * from lapse_now(). */
class TraceCollector : public detail::Collector<TraceCollector, detail::Nanoseconds>
{
};

/* A scope for as long as this lives, with any pairs of a name and a value. */
class TraceScopeAuto
{
public:
    explicit TraceScopeAuto(const TraceStaticKeyData &key) noexcept
        : ender_(LAPSE_MAY_LISTEN_() ? lapse_site_enter(key.GetSite(), LAPSE_ANCHOR_(ender_)) : 0)
    {
    }

    template <typename First, typename... Rest>
    TraceScopeAuto(const TraceStaticKeyData &key, const First &first, const Rest &...rest)
        : ender_(lapse_is_listening() ? lapse_site_enter_with(key.GetSite(), detail::fields(first, rest...).data(),
                                                              (1 + sizeof...(Rest)) / 2, LAPSE_ANCHOR_(ender_))
                                      : 0)
    {
    }

private:
    detail::Ender ender_;
};

/* A scope with a run-time name, for as long as this lives. */
class TraceAuto
{
public:
    template <typename Name>
    explicit TraceAuto(const Name &name)
        : ender_(lapse_is_listening() ? lapse_site_enter_named(Nowhere(), detail::text(name), LAPSE_ANCHOR_(ender_))
                                      : 0)
    {
    }

    /* Called "function [name]", from __func__ and __PRETTY_FUNCTION__. */
    template <typename Name>
    TraceAuto(const char *function, const char *signature, const Name &name)
        : ender_(lapse_is_listening() ? Begin({ LAPSE_SITE_VERSION, 0, 0, 0, nullptr, function, signature, nullptr },
                                              detail::text(name), LAPSE_ANCHOR_(ender_))
                                      : 0)
    {
    }

private:
    static uint64_t Begin(lapse_site site, lapse_text name, uintptr_t anchor)
    {
        return lapse_site_enter_suffixed(&site, name, anchor);
    }
    static lapse_site *Nowhere()
    {
        static detail::HiddenSite nowhere = { { LAPSE_SITE_VERSION, 0, 0, 0, nullptr, nullptr, nullptr, nullptr } };
        return &nowhere.site;
    }

    detail::Ender ender_;
};

class TraceCounterHolder
{
public:
    explicit constexpr TraceCounterHolder(const TraceKey &key) : key_(key) {}
    bool IsEnabled() const { return TraceCollector::IsEnabled(); }

    void Record(double value, bool is_delta) const
    {
        if (IsEnabled())
            detail::count(key_, value, is_delta);
    }

private:
    TraceKey key_;
};

} // namespace lapse
}

#endif
