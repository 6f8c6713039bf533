/* The one set of filters that every reading command takes. */
#ifndef LAPSE_ANALYZE_FILTER_H
#define LAPSE_ANALYZE_FILTER_H

#include <stdint.h>

/* Each list ends with NULL, and a NULL list lets everything pass. An event must match one item of every list.
 * Patterns take `*` and `?`. */
struct filter {
    const char *const *names;
    const char *const *domains;
    const char *const *categories;
    const char *const *threads;   /* a pattern for the name, or a kernel id */
    const char *const *processes; /* a pattern for the name, or a pid */
    const char *const *inside;    /* a pattern for a scope that must be open on the thread; that scope passes too */
    int64_t from_ns;
    int64_t to_ns;
};

#define FILTER_NONE ((struct filter){ .from_ns = INT64_MIN, .to_ns = INT64_MAX })

#endif
