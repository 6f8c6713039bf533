/* The samples from which the page tells which functions ran in a call or an interval. */
#ifndef LAPSE_OUTPUT_PAGE_SAMPLES_H
#define LAPSE_OUTPUT_PAGE_SAMPLES_H

#include "tool/analyze/walk.h"
#include "tool/output/page/dictionary.h"

/* The model's name for the innermost function of a stack. */
uint32_t name_of_stack(struct model *model, uint32_t stack);

/* Writes the members "samples" and "sample_stride", after a pass if the trace is sampled. If not all fit, it keeps one
 * in each stride, at random. Returns false with `error` set. */
bool write_samples(json_writer *json, struct selection *selection, struct dictionary *dictionary,
                   size_t allowance_bytes, GError **error);

#endif
