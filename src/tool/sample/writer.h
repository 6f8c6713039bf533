/* Stores samples in a run's folder, as docs/format.md describes under "Samples".
 *
 * The caller owns all that describes a sample, and the writer copies what it has not stored yet. So the writer needs no
 * word of a fork, an exec or an exit, and its memory is bounded. One thread at a time may use it.
 *
 * Times are CLOCK_MONOTONIC's, as `lapse record` reads it. Samples may come in any order. A reader
 * leaves out any in a pause, or outside the capture range. */
#ifndef LAPSE_SAMPLE_WRITER_H
#define LAPSE_SAMPLE_WRITER_H

#include "tool/output/export/segment.h"

struct sample_writer;

/* `ring_bytes` bounds the space of all its files, or is 0 to keep everything. */
struct sample_writer *sample_writer_new(const char *folder, const char *run_id, const struct sampling_method *method,
                                        uint64_t ring_bytes);

void sample_writer_add(struct sample_writer *writer, const struct taken_sample *sample);

/* Counts samples that were due, and that could not be taken or kept. */
void sample_writer_add_lost(struct sample_writer *writer, uint64_t count);

/* Puts what was added where readers see it, and where it outlives this process. Call it about ten times a second, and
 * before a snapshot. It is one small write, or none if nothing is new. */
void sample_writer_flush(struct sample_writer *writer);

/* Flushes, compacts and frees. Until then the folder has a writer, and is not packed. Returns false, with the first
 * error, if any write failed. */
bool sample_writer_close(struct sample_writer *writer, GError **error);

#endif
