/* The paths of an open trace, and whether opening them again would give the same trace. */
#ifndef LAPSE_LIBRARY_INPUTS_H
#define LAPSE_LIBRARY_INPUTS_H

#include "tool/read/trace.h"

struct inputs {
    char **paths;
    struct stat *statuses; /* from before they were first opened; NULL unless all are native files */
};

/* As trace_open(). Clear `inputs` afterwards, even if it fails. */
struct trace *inputs_open(struct inputs *inputs, const char *const *paths, size_t count, GError **error);
void inputs_clear(struct inputs *inputs);

/* A second trace, which is equal to the first; or NULL if that can't be had, or would cost a whole import. */
struct trace *inputs_open_again(const struct inputs *inputs);

#endif
