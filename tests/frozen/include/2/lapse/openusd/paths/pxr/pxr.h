/* OpenUSD's header of this name, or where there is none, as much of it as Trace's API needs. */
#pragma GCC system_header
#if __has_include_next(<pxr/pxr.h>)
#include_next <pxr/pxr.h>
#else
#include <lapse/openusd/namespace.hpp>
#endif
