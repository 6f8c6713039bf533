/* What each header under OpenUSD's own paths gives: the macros, the collector and its collections. Here alone, the
 * macros bring their own semicolon, and the collector's time stamps are ArchGetTickTime()'s.
 *
 * A file that also includes <lapse/pxr.h> gets the meaning of that, in either order. */
#ifndef LAPSE_OPENUSD_DROP_IN_HPP
#define LAPSE_OPENUSD_DROP_IN_HPP

#include <lapse/openusd/sources.hpp>
#include <lapse/openusd/stand_ins.hpp>
#include <lapse/trace.h>

/* What programs get through OpenUSD's own Trace headers, and so may not include themselves. */
#include <atomic>
#include <cmath>
#if LAPSE_HAS_OPENUSD_
#include <pxr/base/arch/pragmas.h>
#include <pxr/base/tf/denseHashMap.h>
#include <pxr/base/tf/mallocTag.h>
#include <pxr/base/tf/preprocessorUtilsLite.h>
#include <pxr/base/tf/singleton.h>
#include <pxr/base/tf/staticTokens.h>
#endif

/* Programs that add to Trace's API mark their declarations with this. */
#ifndef TRACE_API
#define TRACE_API
#endif

#ifndef LAPSE_PXR_H

#undef LAPSE_SEMICOLON_
#define LAPSE_SEMICOLON_ ;

namespace lapse
{
namespace bridge
{

struct Ticks {
    static uint64_t Now() { return tf::ArchGetTickTime(); }
    static uint64_t FromLength(double ns) { return ticks_of(ns); }

    static uint64_t NsAtMilliseconds(double ms)
    {
        return detail::Nanoseconds::NsAtMilliseconds(ms) + static_cast<uint64_t>(fixed_offset_ns());
    }

    static void RecordScope(uint32_t category, const char *key, uint64_t start, uint64_t stop)
    {
        int64_t offset_ns = steady_offset_ns();
        lapse_scope_record_at(category, key, static_cast<uint64_t>(ns_of(start) + offset_ns),
                              static_cast<uint64_t>(ns_of(stop) + offset_ns));
    }

    /* These scopes must nest among the recorder's own, so this follows the clocks' drift. It moves only in steps, so
     * that equal time stamps stay equal. */
    static int64_t steady_offset_ns()
    {
        static std::atomic<int64_t> steady_ns(fixed_offset_ns());
        int64_t present_ns = present_offset_ns();
        if (std::abs(present_ns - steady_ns) > 200)
            steady_ns = present_ns;
        return steady_ns;
    }
};

class TickCollector : public detail::Collector<TickCollector, Ticks>
{
};

} // namespace bridge
} // namespace lapse

#define LAPSE_PXR_COLLECTOR_ ::lapse::bridge::TickCollector
#include <lapse/openusd/names.hpp>

#endif
#endif
