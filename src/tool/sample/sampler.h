/* Samples a command that is about to start, or a process that is running, into a run's folder.
 *
 *   source (perf/ or timer/) → process/ → unwind/ → namer, with binary/ → writer
 *
 * One thread empties the source's buffers and unwinds the stacks, and the namer is another. Neither takes signals. */
#ifndef LAPSE_SAMPLE_SAMPLER_H
#define LAPSE_SAMPLE_SAMPLER_H

#include "tool/sample/source.h"

struct sampler;

/* Takes over the source, the writer, and `capture` unless that is NULL. If `pid` is not 0, the source is
 * perf_events_open()'s for that process, and `left_out` is set to the number of threads that could not be attached to.
 */
struct sampler *sampler_start(struct sample_source *source, struct sample_writer *writer, struct capture_watch *capture,
                              uint32_t pid, unsigned *left_out);

/* Writes the last samples, and frees the sampler. `cpu_ns` is the time that the command is known to have used. If much
 * of that went unsampled, it is counted as lost samples, and returned. `error` is set if a write failed. */
uint64_t sampler_stop(struct sampler *sampler, uint64_t cpu_ns, GError **error);

#endif
