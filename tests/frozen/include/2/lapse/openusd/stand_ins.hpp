/* Where there is no OpenUSD, puts the stand-ins for its Tf and Arch types in `pxr`. */
#ifndef LAPSE_OPENUSD_STAND_INS_HPP
#define LAPSE_OPENUSD_STAND_INS_HPP

#include <lapse/openusd/bridge.hpp>

#if !LAPSE_HAS_OPENUSD_
PXR_NAMESPACE_OPEN_SCOPE
using namespace ::lapse::tf;
PXR_NAMESPACE_CLOSE_SCOPE
#endif

#endif
