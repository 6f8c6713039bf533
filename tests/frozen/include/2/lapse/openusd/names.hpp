/* Puts the classes in OpenUSD's namespace, with LAPSE_PXR_COLLECTOR_ as its TraceCollector. */
#ifndef LAPSE_OPENUSD_NAMES_HPP
#define LAPSE_OPENUSD_NAMES_HPP

#include <lapse/openusd/namespace.hpp>
#include <lapse/trace.h>

PXR_NAMESPACE_OPEN_SCOPE
using TraceCollector = LAPSE_PXR_COLLECTOR_;
using TraceCollectorPtr = TraceCollector *;
using ::lapse::TraceAuto;
using ::lapse::TraceCounterHolder;
using ::lapse::TraceDynamicKey;
using ::lapse::TraceKey;
using ::lapse::TraceScopeAuto;
using ::lapse::TraceStaticKeyData;
#ifdef LAPSE_OPENUSD_BRIDGE_HPP
using namespace ::lapse::usd;
#endif
PXR_NAMESPACE_CLOSE_SCOPE

#endif
