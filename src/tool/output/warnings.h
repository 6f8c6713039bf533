/* What people should hear besides a report: of a trace's problems, and of filters that matched nothing. */
#ifndef LAPSE_OUTPUT_WARNINGS_H
#define LAPSE_OUTPUT_WARNINGS_H

#include "tool/analyze/walk.h"

/* A message is unescaped, and has MESSAGE_BREAK between its lines. */
struct warner {
    void (*take)(void *context, const char *message);
    void *context;
};

/* After a walk: of the problems, of a trace with no events, and of the filters. It may read the trace again. */
void warn_of_selection(const struct warner *to, const struct selection *selection);

/* Parts of that, for a command that opens its traces otherwise or has patterns of its own. `patterns` may be NULL. */
void warn_of_problems(const struct warner *to, const struct model *model, const char *title);
void warn_of_no_events(const struct warner *to, const char *title, const char *program);
void warn_of_names(const struct warner *to, const struct model *model, const char *flag, const char *const *patterns);
/* Returns whether it warned. It reads the trace again, which resets the problems, so it comes after the others. */
bool warn_of_key(const struct warner *to, struct trace *trace, const char *flag, const char *key);

#endif
