/* OpenUSD's header of this name, or where there is none, as much of it as Trace's API needs. */
#pragma GCC system_header
#if __has_include_next(<pxr/base/arch/timing.h>)
#include_next <pxr/base/arch/timing.h>
#else
#include <lapse/openusd/stand_ins.hpp>
#endif
