/* Takes the place of OpenUSD's <pxr/base/trace/trace.h>: it is <lapse/trace.h>, with the classes under `pxr` too.
 * A file that uses other parts of OpenUSD includes those first, so that the classes join their namespace. */
#ifndef LAPSE_PXR_H
#define LAPSE_PXR_H

#include <lapse/trace.h>

#ifdef __cplusplus

#ifndef PXR_NS
#define PXR_NS pxr
#define PXR_NAMESPACE_OPEN_SCOPE \
    namespace pxr                \
    {
#define PXR_NAMESPACE_CLOSE_SCOPE }
#define PXR_NAMESPACE_USING_DIRECTIVE using namespace pxr;
#endif

PXR_NAMESPACE_OPEN_SCOPE
using ::lapse::TraceAuto;
using ::lapse::TraceCollector;
using ::lapse::TraceCounterHolder;
using ::lapse::TraceDynamicKey;
using ::lapse::TraceKey;
using ::lapse::TraceScopeAuto;
using ::lapse::TraceStaticKeyData;
PXR_NAMESPACE_CLOSE_SCOPE

#endif
#endif
