/* What recording adds to a scope, for reports that are asked to subtract it. */
#ifndef LAPSE_RECORD_OVERHEAD_H
#define LAPSE_RECORD_OVERHEAD_H

#include <stdint.h>

/* Each is for 1,024 empty scopes. */
struct lapse_overhead {
    uint64_t inside_ticks;
    uint64_t around_ticks;
};

/* Measures on the first call. It needs the recorder's lock. */
struct lapse_overhead lapse_overhead_measure(void);

#endif
