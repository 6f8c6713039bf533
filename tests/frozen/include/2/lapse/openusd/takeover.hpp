/* For <lapse/pxr.h> after other Trace headers, whose classes have taken the names in OpenUSD's namespace. From here on
 * each name is a macro that leads to Lapse's class instead, whether it is written bare, after `pxr::` or after
 * `lapse::`.
 */
#ifndef LAPSE_OPENUSD_TAKEOVER_HPP
#define LAPSE_OPENUSD_TAKEOVER_HPP

#include <lapse/openusd/reporter.hpp>

namespace lapse
{
/* Qualified look-up follows these directives. */
namespace lapse_names
{
using namespace ::lapse;
using namespace ::lapse::usd;
using TraceCollectorPtr = TraceCollector *;
} // namespace lapse_names
} // namespace lapse

namespace lapse_names = ::lapse::lapse_names;
PXR_NAMESPACE_OPEN_SCOPE
namespace lapse_names = ::lapse::lapse_names;
PXR_NAMESPACE_CLOSE_SCOPE

#define TraceAggregateNode lapse_names::TraceAggregateNode
#define TraceAggregateNodeConstPtr lapse_names::TraceAggregateNodeConstPtr
#define TraceAggregateNodeConstPtrVector lapse_names::TraceAggregateNodeConstPtrVector
#define TraceAggregateNodeConstRefPtr lapse_names::TraceAggregateNodeConstRefPtr
#define TraceAggregateNodeConstRefPtrVector lapse_names::TraceAggregateNodeConstRefPtrVector
#define TraceAggregateNodePtr lapse_names::TraceAggregateNodePtr
#define TraceAggregateNodePtrVector lapse_names::TraceAggregateNodePtrVector
#define TraceAggregateNodeRefPtr lapse_names::TraceAggregateNodeRefPtr
#define TraceAggregateNodeRefPtrVector lapse_names::TraceAggregateNodeRefPtrVector
#define TraceAggregateTree lapse_names::TraceAggregateTree
#define TraceAggregateTreeConstPtr lapse_names::TraceAggregateTreeConstPtr
#define TraceAggregateTreeConstPtrVector lapse_names::TraceAggregateTreeConstPtrVector
#define TraceAggregateTreeConstRefPtr lapse_names::TraceAggregateTreeConstRefPtr
#define TraceAggregateTreeConstRefPtrVector lapse_names::TraceAggregateTreeConstRefPtrVector
#define TraceAggregateTreePtr lapse_names::TraceAggregateTreePtr
#define TraceAggregateTreePtrVector lapse_names::TraceAggregateTreePtrVector
#define TraceAggregateTreeRefPtr lapse_names::TraceAggregateTreeRefPtr
#define TraceAggregateTreeRefPtrVector lapse_names::TraceAggregateTreeRefPtrVector
#define TraceAuto lapse_names::TraceAuto
#define TraceCategory lapse_names::TraceCategory
#define TraceCategoryId lapse_names::TraceCategoryId
#define TraceCollection lapse_names::TraceCollection
#define TraceCollectionAvailable lapse_names::TraceCollectionAvailable
#define TraceCollector lapse_names::TraceCollector
#define TraceCollectorPtr lapse_names::TraceCollectorPtr
#define TraceCounterAccumulator lapse_names::TraceCounterAccumulator
#define TraceCounterHolder lapse_names::TraceCounterHolder
#define TraceDataBuffer lapse_names::TraceDataBuffer
#define TraceDynamicKey lapse_names::TraceDynamicKey
#define TraceEvent lapse_names::TraceEvent
#define TraceEventContainer lapse_names::TraceEventContainer
#define TraceEventData lapse_names::TraceEventData
#define TraceEventList lapse_names::TraceEventList
#define TraceEventNode lapse_names::TraceEventNode
#define TraceEventNodeConstPtr lapse_names::TraceEventNodeConstPtr
#define TraceEventNodeConstPtrVector lapse_names::TraceEventNodeConstPtrVector
#define TraceEventNodeConstRefPtr lapse_names::TraceEventNodeConstRefPtr
#define TraceEventNodeConstRefPtrVector lapse_names::TraceEventNodeConstRefPtrVector
#define TraceEventNodePtr lapse_names::TraceEventNodePtr
#define TraceEventNodePtrVector lapse_names::TraceEventNodePtrVector
#define TraceEventNodeRefPtr lapse_names::TraceEventNodeRefPtr
#define TraceEventNodeRefPtrVector lapse_names::TraceEventNodeRefPtrVector
#define TraceEventTree lapse_names::TraceEventTree
#define TraceEventTreeConstPtr lapse_names::TraceEventTreeConstPtr
#define TraceEventTreeConstPtrVector lapse_names::TraceEventTreeConstPtrVector
#define TraceEventTreeConstRefPtr lapse_names::TraceEventTreeConstRefPtr
#define TraceEventTreeConstRefPtrVector lapse_names::TraceEventTreeConstRefPtrVector
#define TraceEventTreePtr lapse_names::TraceEventTreePtr
#define TraceEventTreePtrVector lapse_names::TraceEventTreePtrVector
#define TraceEventTreeRefPtr lapse_names::TraceEventTreeRefPtr
#define TraceEventTreeRefPtrVector lapse_names::TraceEventTreeRefPtrVector
#define TraceGetThreadId lapse_names::TraceGetThreadId
#define TraceKey lapse_names::TraceKey
#define TraceReporter lapse_names::TraceReporter
#define TraceReporterBase lapse_names::TraceReporterBase
#define TraceReporterBaseConstPtr lapse_names::TraceReporterBaseConstPtr
#define TraceReporterBaseConstPtrVector lapse_names::TraceReporterBaseConstPtrVector
#define TraceReporterBaseConstRefPtr lapse_names::TraceReporterBaseConstRefPtr
#define TraceReporterBaseConstRefPtrVector lapse_names::TraceReporterBaseConstRefPtrVector
#define TraceReporterBasePtr lapse_names::TraceReporterBasePtr
#define TraceReporterBasePtrVector lapse_names::TraceReporterBasePtrVector
#define TraceReporterBaseRefPtr lapse_names::TraceReporterBaseRefPtr
#define TraceReporterBaseRefPtrVector lapse_names::TraceReporterBaseRefPtrVector
#define TraceReporterConstPtr lapse_names::TraceReporterConstPtr
#define TraceReporterConstPtrVector lapse_names::TraceReporterConstPtrVector
#define TraceReporterConstRefPtr lapse_names::TraceReporterConstRefPtr
#define TraceReporterConstRefPtrVector lapse_names::TraceReporterConstRefPtrVector
#define TraceReporterDataSourceBase lapse_names::TraceReporterDataSourceBase
#define TraceReporterDataSourceCollection lapse_names::TraceReporterDataSourceCollection
#define TraceReporterDataSourceCollector lapse_names::TraceReporterDataSourceCollector
#define TraceReporterDataSourceCollectorPtr lapse_names::TraceReporterDataSourceCollectorPtr
#define TraceReporterPtr lapse_names::TraceReporterPtr
#define TraceReporterPtrVector lapse_names::TraceReporterPtrVector
#define TraceReporterRefPtr lapse_names::TraceReporterRefPtr
#define TraceReporterRefPtrVector lapse_names::TraceReporterRefPtrVector
#define TraceScopeAuto lapse_names::TraceScopeAuto
#define TraceSerialization lapse_names::TraceSerialization
#define TraceStaticKeyData lapse_names::TraceStaticKeyData
#define TraceStringHash lapse_names::TraceStringHash
#define TraceThreadId lapse_names::TraceThreadId

#endif
