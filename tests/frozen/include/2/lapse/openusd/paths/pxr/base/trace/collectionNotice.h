#include <lapse/openusd/drop_in.hpp>

#if LAPSE_HAS_OPENUSD_
#include <pxr/base/tf/notice.h>
#endif
