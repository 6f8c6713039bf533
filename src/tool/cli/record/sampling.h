/* The part of `lapse record` for --sample and --pid: it chooses how to take samples, and says what it could not take.
 */
#ifndef LAPSE_CLI_RECORD_SAMPLING_H
#define LAPSE_CLI_RECORD_SAMPLING_H

#include "tool/cli/command.h"
#include "tool/cli/record/run_folder.h"

struct sampling {
    uint64_t period_ns; /* 0 without --sample */
    struct sample_source *source;
    struct sampler *sampler;
    bool uses_timers;
    uint64_t earlier_cpu_ns; /* of children that this process had before it became `lapse record` */
};

/* Returns false after complaining. */
bool sampling_read(struct sampling *sampling, const struct call *call);

/* Call it just before starting the command, from the same thread. Returns the environment for the command. If samples
 * can't be taken it says why, and the command is recorded without them. */
char **sampling_start(struct sampling *sampling, char **environment, const struct run_folder *folder);

/* Call it once the command has been reaped. `program` is NULL if it did not start. */
void sampling_stop(struct sampling *sampling, const char *program);

/* All of `lapse record --pid`, whose flags are `flags`. Returns the exit status. */
int record_running_process(const struct call *call, const struct flag *flags, const char *path, uint64_t ring_bytes);

#endif
