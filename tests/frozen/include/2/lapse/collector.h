/* Events by key, for what the macros of <lapse/trace.h> cannot express. That header includes this one.
 *
 * Any thread or signal handler may make these calls. They cannot fail, keep errno, and do nothing while nobody is
 * listening. Strings are copied during the call, and a NULL key is the empty one. */
#ifndef LAPSE_COLLECTOR_H
#define LAPSE_COLLECTOR_H

#include <lapse/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The end closes the innermost scope that the calling thread began with these calls and that key. An end that matches
 * none is counted as a problem. */
LAPSE_EVENT_API void lapse_scope_begin(const char *key);
LAPSE_EVENT_API void lapse_scope_begin_with(const char *key, const struct lapse_field *fields, size_t count);
LAPSE_EVENT_API void lapse_scope_end(const char *key);

/* Adds fields to the calling thread's innermost recorded scope, of those that were begun through this library rather
 * than through NVTX's own calls. Keys may repeat. */
LAPSE_EVENT_API void lapse_scope_add_fields(const struct lapse_field *fields, size_t count);

LAPSE_EVENT_API void lapse_marker_record(const char *key);

LAPSE_EVENT_API void lapse_counter_add(const char *key, double delta);
LAPSE_EVENT_API void lapse_counter_set(const char *key, double value);

/* Records something that has finished, with times from lapse_now() that may lie in the past. It goes on the track
 * called `track`, or with NULL on the calling thread's. A track's name is kept until the process ends. */
LAPSE_EVENT_API void lapse_interval_record(const char *key, const char *track, uint64_t start_ns, uint64_t end_ns);

/* The same events in a category: a number of the caller's choice, or 0 for none. Reports show its name, if it has one.
 */
LAPSE_EVENT_API void lapse_scope_begin_in(uint32_t category, const char *key, const struct lapse_field *fields,
                                          size_t count);
LAPSE_EVENT_API void lapse_marker_record_in(uint32_t category, const char *key);
LAPSE_EVENT_API void lapse_counter_record_in(uint32_t category, const char *key, double amount, bool is_delta);
LAPSE_EVENT_API void lapse_interval_record_in(uint32_t category, const char *key, uint64_t start_ns, uint64_t end_ns);
LAPSE_EVENT_API void lapse_category_name_number(uint32_t category, const char *name);

/* Scopes and marks of the calling thread with times of the caller's choice, on the clock of lapse_now(). They nest by
 * those times, with each other and with the thread's other scopes. They need the hosted tier, and are not for signal
 * handlers.
 *
 * A scope from lapse_scope_begin_at() is recorded when either end call closes it. lapse_scope_end_at() closes any other
 * at the present time, as lapse_scope_end() does. */
LAPSE_EVENT_API void lapse_scope_begin_at(uint32_t category, const char *key, uint64_t time_ns);
LAPSE_EVENT_API void lapse_scope_end_at(const char *key, uint64_t time_ns);
LAPSE_EVENT_API void lapse_scope_record_at(uint32_t category, const char *key, uint64_t start_ns, uint64_t end_ns);
LAPSE_EVENT_API void lapse_marker_record_at(uint32_t category, const char *key, uint64_t time_ns);

/* What a trace has for the source file of those: of lapse_scope_record_at()'s scopes, and of the others. */
#define LAPSE_FILE_OF_TIMESPANS "<timespan>"
#define LAPSE_FILE_OF_TIMED_EVENTS "<at time>"

/* What recording a scope adds to the time of the scope around it, on this machine. It needs the hosted tier. */
LAPSE_API double lapse_scope_overhead_ns(void);

#ifdef __cplusplus
}
#endif

#endif
