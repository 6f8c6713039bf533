/* Opens traces of any kind, one or several, as one model and one stream of events. */
#ifndef LAPSE_READ_TRACE_H
#define LAPSE_READ_TRACE_H

#include "tool/read/event.h"
#include "tool/read/failure.h"

struct trace;

/* Each path is a packed file, a folder of streams, Trace Event JSON or a Perfetto trace (perhaps gzipped), or a pipe or
 * "-" that carries a file. A trace that is still being written is read as it stood at this call, in every pass. */
struct trace *trace_open(const char *const *paths, size_t count, GError **error);
/* For `lapse record`, which only packs and checks a trace, and whose memory must not follow its stacks. */
struct trace *trace_open_without_samples(const char *path, GError **error);
void trace_close(struct trace *trace);

struct model *trace_model(struct trace *trace);

/* The blocks of the inputs, for read/native/catalog/catalog.h; NULL if any input is another tool's. */
struct catalog *trace_catalog(struct trace *trace);

/* Starts a pass; there may be any number, and ids stay the same. The reader may leave out what cannot affect the
 * window, and restates what was open; it may also yield events outside it. INT64_MIN and INT64_MAX read everything. */
void trace_rewind(struct trace *trace, int64_t from_ns, int64_t to_ns);

/* Points `events` at the next batch and returns its size. Returns 0 at the end, or with `error` set. */
size_t trace_read(struct trace *trace, const struct event **events, GError **error);

/* How much of this pass is done, from 0 to 1. */
double trace_progress(const struct trace *trace);

#endif
