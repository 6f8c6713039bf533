/* Writes the samples that a walk shows into a packed file. Their monotonic times are the trace's own. */
#ifndef LAPSE_OUTPUT_EXPORT_NATIVE_SAMPLES_H
#define LAPSE_OUTPUT_EXPORT_NATIVE_SAMPLES_H

#include "tool/analyze/walk.h"
#include "tool/output/export/packer.h"

struct native_samples;

struct native_samples *native_samples_new(struct packer *packer, const struct model *model);

/* `stream` is the one that the file has for the sample's process. */
void native_samples_add(struct native_samples *writer, const struct stack_sample *sample, uint64_t stream);

/* Writes what is left, and frees the writer. */
void native_samples_finish(struct native_samples *writer);

#endif
