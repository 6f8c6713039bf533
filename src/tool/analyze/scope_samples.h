/* The samples of each scope, as paths of functions that start at the scope rather than at the root of the stack.
 *
 * A stack doesn't say where a scope began in it. If the scope has a call site, and the binary has source lines, the
 * path starts at the function that holds that site. Otherwise it leaves out the callers that all of the scope's samples
 * share with some sample outside it, and those of `main` and `start_thread`. */
#ifndef LAPSE_ANALYZE_SCOPE_SAMPLES_H
#define LAPSE_ANALYZE_SCOPE_SAMPLES_H

#include "tool/analyze/sample_profile.h"

struct scope_samples;

struct scope_samples *scope_samples_new(const struct model *model);
void scope_samples_free(struct scope_samples *all);

/* `place` stands for the sample's scope, such as a node of a tree. A sample in no scope keeps its whole stack. */
void scope_samples_add(struct scope_samples *all, void *place, const struct stack_sample *sample);

/* `functions` is the path, outermost first, and never empty. */
typedef void sampled_path_visitor(void *context, void *place, const uint32_t *functions, size_t count,
                                  struct sample_sum sum);

/* Visits each distinct stack of each place, in the order in which they were added. */
void scope_samples_visit(const struct scope_samples *all, sampled_path_visitor *visit, void *context);

#endif
