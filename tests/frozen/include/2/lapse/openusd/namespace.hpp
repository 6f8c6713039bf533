/* OpenUSD's namespace macros: its own where its headers are in sight, and the same names for `pxr` elsewhere. */
#ifndef LAPSE_OPENUSD_NAMESPACE_HPP
#define LAPSE_OPENUSD_NAMESPACE_HPP

/* Lapse has no header of this name. Today's OpenUSD needs C++17, so an older program doesn't use it unless it says so.
 */
#if defined(PXR_H) || (__cplusplus >= 201703L && __has_include(<pxr/base/tf/declarePtrs.h>))
#define LAPSE_HAS_OPENUSD_ 1
#include <pxr/pxr.h>
#else
#define LAPSE_HAS_OPENUSD_ 0
#endif

#ifndef PXR_NS
#define PXR_NS pxr
#define PXR_NS_GLOBAL ::pxr
#define PXR_NAMESPACE_OPEN_SCOPE \
    namespace pxr                \
    {
#define PXR_NAMESPACE_CLOSE_SCOPE }
#define PXR_NAMESPACE_USING_DIRECTIVE using namespace pxr;
PXR_NAMESPACE_OPEN_SCOPE
PXR_NAMESPACE_CLOSE_SCOPE
#endif

#endif
