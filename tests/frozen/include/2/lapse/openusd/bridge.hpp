/* The types of OpenUSD's Tf and Arch libraries that Trace's API is written in: the real ones where OpenUSD's headers
 * are in sight, and small stand-ins elsewhere. Include <lapse/pxr.h>, or a header under OpenUSD's own path, instead.
 *
 * The classes of this folder are in `lapse::usd`, and what they share is in `lapse::bridge`. Their layout differs
 * with and without OpenUSD, so an inline namespace keeps the two apart for the linker. */
#ifndef LAPSE_OPENUSD_BRIDGE_HPP
#define LAPSE_OPENUSD_BRIDGE_HPP

#include <lapse/openusd/namespace.hpp>
#include <lapse/recording.h>

#include <memory>
#include <ostream>
#include <string>
#include <unordered_map>
#include <vector>

#if LAPSE_HAS_OPENUSD_
/* Tf uses headers that libstdc++ warns of, which a program that didn't ask for Tf should be spared. */
#pragma push_macro("__DEPRECATED")
#undef __DEPRECATED
#include <pxr/base/arch/timing.h>
#include <pxr/base/tf/declarePtrs.h>
#include <pxr/base/tf/hashmap.h>
#include <pxr/base/tf/token.h>
#pragma pop_macro("__DEPRECATED")
#endif

/* For functions whose static variables are one for the whole process, however its libraries are built. */
#define LAPSE_SINGLETON_ __attribute__((visibility("default")))

namespace lapse
{

#if LAPSE_HAS_OPENUSD_

inline namespace with_openusd
{
namespace usd
{
}
namespace tf
{
using PXR_NS::ArchGetNanosecondsPerTick;
using PXR_NS::ArchGetTickQuantum;
using PXR_NS::ArchGetTickTime;
using PXR_NS::TfCreateRefPtr;
using PXR_NS::TfHashMap;
using PXR_NS::TfRefBase;
using PXR_NS::TfRefPtr;
using PXR_NS::TfToken;
using PXR_NS::TfWeakBase;
using PXR_NS::TfWeakPtr;
} // namespace tf
namespace bridge
{
}
} // namespace with_openusd

#else

inline namespace without_openusd
{
namespace usd
{
}
namespace tf
{

class TfToken
{
public:
    TfToken() = default;
    explicit TfToken(std::string text) : text_(std::move(text)) {}
    explicit TfToken(const char *text) : text_(text ? text : "") {}

    const char *GetText() const { return text_.c_str(); }
    const std::string &GetString() const { return text_; }
    operator const std::string &() const { return text_; }
    const char *data() const { return GetText(); }
    size_t size() const { return text_.size(); }
    bool IsEmpty() const { return text_.empty(); }
    size_t Hash() const { return std::hash<std::string>()(text_); }

    struct HashFunctor {
        size_t operator()(const TfToken &token) const { return token.Hash(); }
    };

    bool operator<(const TfToken &other) const { return text_ < other.text_; }
    bool operator==(const TfToken &other) const { return text_ == other.text_; }
    bool operator==(const std::string &other) const { return text_ == other; }
    template <typename Other> bool operator!=(const Other &other) const { return !(*this == other); }
    friend bool operator==(const std::string &text, const TfToken &token) { return token.text_ == text; }
    friend bool operator!=(const std::string &text, const TfToken &token) { return token.text_ != text; }
    friend std::ostream &operator<<(std::ostream &out, const TfToken &token) { return out << token.text_; }

private:
    std::string text_;
};

struct TfRefBase {
    virtual ~TfRefBase() = default;
};
struct TfWeakBase {
};
template <typename T> using TfRefPtr = std::shared_ptr<T>;
template <typename T> using TfWeakPtr = std::shared_ptr<T>;
template <typename Key, typename Value, typename Hash> using TfHashMap = std::unordered_map<Key, Value, Hash>;

template <typename T> TfRefPtr<T> TfCreateRefPtr(T *object)
{
    return TfRefPtr<T>(object);
}

/* A tick is a nanosecond of lapse_now(). */
/* clang-format off */
inline uint64_t ArchGetTickTime() { return lapse_now(); }
inline uint64_t ArchGetStartTickTime() { return lapse_now(); }
inline uint64_t ArchGetStopTickTime() { return lapse_now(); }
inline uint64_t ArchGetTickQuantum() { return 1; }
inline double ArchGetNanosecondsPerTick() { return 1; }
inline int64_t ArchTicksToNanoseconds(uint64_t ticks) { return static_cast<int64_t>(ticks); }
inline double ArchTicksToSeconds(uint64_t ticks) { return static_cast<double>(ticks) / 1e9; }
inline uint64_t ArchSecondsToTicks(double seconds) { return static_cast<uint64_t>(__builtin_llround(seconds * 1e9)); }
/* clang-format on */

} // namespace tf
namespace bridge
{
}
} // namespace without_openusd

#endif

namespace bridge
{

/* These convert a length of time, or a time that counts from tick 0. */
inline int64_t ns_of(uint64_t ticks)
{
    return __builtin_llroundl(static_cast<long double>(ticks) * tf::ArchGetNanosecondsPerTick());
}

inline uint64_t ticks_of(long double ns)
{
    return ns > 0 ? static_cast<uint64_t>(__builtin_llroundl(ns / tf::ArchGetNanosecondsPerTick())) : 0;
}

/* What lapse_now() would have read at tick 0, as the two clocks stand now. OpenUSD's rate is an estimate, so this
 * drifts slowly. */
inline int64_t present_offset_ns()
{
    int64_t offset_ns = 0;
    uint64_t least_ticks = UINT64_MAX;
    /* The closest of a few pairs of readings, since the thread may lose its core between two. */
    for (int tries = LAPSE_HAS_OPENUSD_ ? 3 : 0; tries; tries--) {
        uint64_t before = tf::ArchGetTickTime(), now_ns = lapse_now(), ticks = tf::ArchGetTickTime() - before;
        if (ticks < least_ticks) {
            least_ticks = ticks;
            offset_ns = static_cast<int64_t>(now_ns) - ns_of(before + ticks / 2);
        }
    }
    return offset_ns;
}

/* The same at its first use, so that a time which the program gives is read back as it was given. */
LAPSE_SINGLETON_ inline int64_t fixed_offset_ns()
{
    static const int64_t offset_ns = present_offset_ns();
    return offset_ns;
}

/* Empties `children` a level at a time, since the destructors of a deep tree would overflow the stack. */
template <typename Pointer, typename GetChildren>
void dismantle(std::vector<Pointer> &children, GetChildren children_of)
{
    while (!children.empty()) {
        Pointer node = std::move(children.back());
        children.pop_back();
#if LAPSE_HAS_OPENUSD_
        bool is_last_owner = node && node->IsUnique();
#else
        bool is_last_owner = node.use_count() == 1;
#endif
        for (auto &inner = children_of(*node); is_last_owner && !inner.empty(); inner.pop_back())
            children.push_back(std::move(inner.back()));
    }
}

} // namespace bridge
} // namespace lapse

/* Declares a class, and the pointer types that OpenUSD names after it. */
#define LAPSE_DECLARE_POINTERS_(Class)                          \
    class Class; /* NOLINT(bugprone-macro-parentheses) */       \
    using Class##Ptr = tf::TfWeakPtr<Class>;                    \
    using Class##ConstPtr = tf::TfWeakPtr<const Class>;         \
    using Class##RefPtr = tf::TfRefPtr<Class>;                  \
    using Class##ConstRefPtr = tf::TfRefPtr<const Class>;       \
    using Class##PtrVector = std::vector<Class##Ptr>;           \
    using Class##ConstPtrVector = std::vector<Class##ConstPtr>; \
    using Class##RefPtrVector = std::vector<Class##RefPtr>;     \
    using Class##ConstRefPtrVector = std::vector<Class##ConstRefPtr>

#endif
