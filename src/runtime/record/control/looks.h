/* A thread is read only at its events, so nothing covers the time after its last. When a recording ends or is copied,
 * the recorder takes a *look* at each thread instead: the kernel's totals for it, from /proc. */
#ifndef LAPSE_RECORD_CONTROL_LOOKS_H
#define LAPSE_RECORD_CONTROL_LOOKS_H

#include "runtime/record/stream/stream.h"

/* Gives `put` the values of a look entry for each of the stream's threads that lives. Needs the recorder's lock. */
void lapse_looks_take(const struct lapse_stream *stream,
                      void (*put)(void *context, const struct lapse_wire_value *values, size_t count), void *context);

#endif
