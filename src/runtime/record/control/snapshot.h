/* Copies a stream that is being written into one packed trace. */
#ifndef LAPSE_RECORD_CONTROL_SNAPSHOT_H
#define LAPSE_RECORD_CONTROL_SNAPSHOT_H

#include "runtime/record/stream/stream.h"

/* Needs the recorder's lock, and releases it while it writes. Returns 0 or a negative errno value. */
int lapse_snapshot_write(struct lapse_stream *stream, int descriptor);

/* The same, into a new file that appears at `path` once it is whole. */
int lapse_snapshot_save(struct lapse_stream *stream, const char *path);

#endif
