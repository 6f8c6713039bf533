/* The TRACE_* macros of OpenUSD's Trace library, for C11, and C++14 or later.
 *
 * A scope lasts until its block is left. Scope macros are declarations and bring their own semicolon, so one after
 * them is optional, as it is after TRACE_COUNTER_DELTA_CODE. The others are single statements.
 *
 * `literal` is a string that is known when compiling. A run-time name is a `const char *`, which may be NULL, or in C++
 * also a std::string, a std::string_view or a token with GetText(); it is copied. No argument is evaluated while
 * nobody is listening. With TRACE_DISABLE or TRACE_ENABLE=0 the macros make no code and need no library. */
#ifndef LAPSE_TRACE_H
#define LAPSE_TRACE_H

#include <lapse/collector.h>
#include <lapse/recording.h>
#include <lapse/site.h>

#ifdef __cplusplus
#include <lapse/trace.hpp>
#endif

#include <lapse/trace_macros.h>

#endif
