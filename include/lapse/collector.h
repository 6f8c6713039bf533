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

#ifdef __cplusplus
}
#endif

#endif
