/* A way of taking samples. */
#ifndef LAPSE_SAMPLE_SOURCE_H
#define LAPSE_SAMPLE_SOURCE_H

#include "tool/sample/process/tasks.h"

struct sample_source {
    const char *name;
    uint64_t period_ns;
    int patience_ms; /* how long its buffers may be left alone */

    /* Tells `tasks` of all that has happened up to a moment ago, or with `is_last` up to now. */
    void (*drain)(struct sample_source *source, struct tasks *tasks, bool is_last);
    void (*close)(struct sample_source *source);
};

/* What is stamped with a time may take a little longer to appear in its buffer. Waiting this long for it keeps the
 * events of several buffers in order. */
enum { SETTLING_NS = 1000000 };

#endif
