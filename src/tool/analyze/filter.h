/* The one set of filters that every reading command takes. */
#ifndef LAPSE_ANALYZE_FILTER_H
#define LAPSE_ANALYZE_FILTER_H

#include "tool/read/event.h"

/* Each list ends with NULL, and a NULL list lets everything pass. An event must match one item of every list.
 * Patterns take `*` and `?`. A name also matches as "domain/name". The window holds `from_ns`, but not `to_ns`. */
struct filter {
    const char *const *names;
    const char *const *domains;
    const char *const *categories;
    const char *const *threads;   /* a pattern for the name, or a kernel id */
    const char *const *processes; /* a pattern for the name, a pid, or "rank:N" */
    const char *const *inside;    /* a pattern for a scope that must be open on the thread; that scope passes too */
    int64_t from_ns;
    int64_t to_ns;
};

#define FILTER_NONE ((struct filter){ .from_ns = INT64_MIN, .to_ns = INT64_MAX })

bool filter_is_none(const struct filter *filter);

/* Whether the list is NULL, or a pattern in it matches. */
bool patterns_match(const char *const *patterns, const char *text);
bool patterns_match_name(const char *const *patterns, const struct model *model, uint32_t name);
bool patterns_match_domain(const char *const *patterns, const struct model *model, uint32_t domain);
bool patterns_match_thread(const char *const *patterns, const struct model *model, uint32_t thread);
bool patterns_match_process(const char *const *patterns, const struct model *model, uint32_t process);

/* Whether any pattern is for a thread's name, which is known only after a pass. */
bool filter_needs_thread_names(const struct filter *filter);

/* The thread's name; "main" for a main thread that has none. */
const char *thread_title(const struct thread *thread);

#endif
