/* `--snapshot-when`: a thread of `lapse record` follows the ring, and saves it when a call sets off a rule. */
#ifndef LAPSE_CLI_RECORD_TRIGGERS_H
#define LAPSE_CLI_RECORD_TRIGGERS_H

#include "tool/cli/command.h"

struct triggers;

/* Reads the flags. Returns NULL after complaining. With no rules, the other calls do nothing. */
struct triggers *triggers_new(const struct call *call);
void triggers_free(struct triggers *triggers);

/* `trace` is the run's folder as the user named it. */
void triggers_start(struct triggers *triggers, const char *trace);

/* Once the command has ended: saves a snapshot that is still due, and if the command `has_run`, warns of rules that
 * could not work. */
void triggers_stop(struct triggers *triggers, bool has_run);

#endif
