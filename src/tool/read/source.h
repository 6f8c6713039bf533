/* What a reader of one kind of input gives to trace.c. Each function is the one of trace.h, for that input alone. */
#ifndef LAPSE_READ_SOURCE_H
#define LAPSE_READ_SOURCE_H

#include "tool/read/event.h"

/* A reader's own state starts with this. */
struct source {
    void (*rewind)(struct source *source, int64_t from_ns, int64_t to_ns);
    size_t (*read)(struct source *source, const struct event **events, GError **error);
    double (*progress)(const struct source *source);
    void (*close)(struct source *source);
};

#endif
