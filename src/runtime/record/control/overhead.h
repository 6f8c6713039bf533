/* What recording adds to a scope, for reports that are asked to subtract it. */
#ifndef LAPSE_RECORD_CONTROL_OVERHEAD_H
#define LAPSE_RECORD_CONTROL_OVERHEAD_H

#include "runtime/record/stream/destination.h"

/* Measures on the first call. It needs the recorder's lock. */
struct lapse_overhead lapse_overhead_measure(void);

#endif
