/* Takes the place of OpenUSD's Trace headers: it is <lapse/trace.h> with the classes under `pxr` too, and on Linux with
 * the reporters, trees and collections as well. A program that uses those links lapse-report.
 *
 * It may come before or after OpenUSD's headers, and needs none of them. docs/openusd.md has the rest. */
#ifndef LAPSE_PXR_H
#define LAPSE_PXR_H

#include <lapse/trace.h>

/* Replaces the macros again, in case one of OpenUSD's headers has come since <lapse/trace.h> did. */
#undef LAPSE_SEMICOLON_
#include <lapse/trace_macros.h>

#ifdef __cplusplus
extern "C++" {

#if defined(__linux__) && __STDC_HOSTED__ && __has_include(<lapse/report.h>)
#include <lapse/openusd/reporter.hpp>
#endif

#if defined(PXR_BASE_TRACE_API_H) || defined(PXR_BASE_TRACE_STRING_HASH_H) || defined(LAPSE_OPENUSD_NAMES_HPP)
#include <lapse/openusd/takeover.hpp>
#else
#define LAPSE_PXR_COLLECTOR_ ::lapse::TraceCollector
#include <lapse/openusd/names.hpp>
#endif

#include <lapse/openusd/guards.hpp>
}
#endif
#endif
