/* Reads the flags of `lapse record` that say where and what to record, in its own spelling or in Nsight Systems'. */
#ifndef LAPSE_CLI_RECORD_CHOICES_H
#define LAPSE_CLI_RECORD_CHOICES_H

#include "tool/cli/command.h"

/* All but the path are NULL where no flag was given, and have the syntax of their variables in run/run.h. */
struct record_choices {
    char *path;
    char *capture_range;
    char *domains;
    char *excluded_domains;
    char *excluded_names;
    char *min_duration;
};

/* Returns false after complaining. Clear it either way. */
bool record_choices_read(struct record_choices *choices, const struct call *call);
void record_choices_clear(struct record_choices *choices);

#endif
