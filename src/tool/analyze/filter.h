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
    const char *const *excluded_names; /* an event must match none of these */
    /* The rest take effect through selection_prepare(), and are 0 or NULL if not given. */
    const char *const *renames; /* see filters/renamer.h */
    const char *align;          /* a pattern for a mark */
    int64_t last_ns;
    /* These two choose calls; with `inside`, they choose among the scopes that match it, and leave their contents. */
    const char *const *where; /* see filters/conditions.h */
    int64_t longer_than_ns;
};

#define FILTER_NONE ((struct filter){ .from_ns = INT64_MIN, .to_ns = INT64_MAX })

bool filter_is_none(const struct filter *filter);
/* Whether every event passes, though perhaps under another name or at another time. */
bool filter_keeps_all(const struct filter *filter);

static inline bool filter_chooses_calls(const struct filter *filter)
{
    return filter->where || filter->longer_than_ns;
}

/* Whether the name passes the filters on names and domains. */
bool filter_passes_name(const struct filter *filter, const struct model *model, uint32_t name);

/* Whether the list is NULL, or a pattern in it matches. */
bool patterns_match(const char *const *patterns, const char *text);
bool patterns_match_name(const char *const *patterns, const struct model *model, uint32_t name);
bool patterns_match_function(const char *const *patterns, const struct model *model, uint32_t function);
bool patterns_match_any_function(const char *const *patterns, const struct model *model);
bool patterns_match_domain(const char *const *patterns, const struct model *model, uint32_t domain);
bool patterns_match_thread(const char *const *patterns, const struct model *model, uint32_t thread);
bool patterns_match_process(const char *const *patterns, const struct model *model, uint32_t process);

/* Whether any pattern is for a thread's name, which is known only after a pass. */
bool filter_needs_thread_names(const struct filter *filter);

/* Removes each "pxrInternal_…::", in which OpenUSD keeps all its names. People see names without it, so patterns match
 * that form too. Returns whether there was any. */
bool hide_internal_namespace(GString *name);

/* The thread's name; "main" for a main thread that has none. */
const char *thread_title(const struct thread *thread);

#endif
