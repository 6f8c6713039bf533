/* `lapse record --openusd`, and finding out whether a command that was recorded without it would have wanted it. */
#ifndef LAPSE_CLI_RECORD_OPENUSD_H
#define LAPSE_CLI_RECORD_OPENUSD_H

#include <stdbool.h>

struct openusd_watch {
    bool is_wanted;  /* the flag was given */
    bool was_seen;   /* once the watch has ended: with the flag, a collector was found; without it, OpenUSD ran */
    char *sign_path; /* the file that tells, in the run's folder */
};

/* Takes and returns the command's environment. */
char **openusd_watch_start(struct openusd_watch *watch, char **environment, const char *folder);

/* Call it when the command has ended, before the folder is packed. It says so if the flag found nothing to record. */
void openusd_watch_end(struct openusd_watch *watch, const char *program);

/* If OpenUSD explains why the trace at `path` is empty, says so and returns true. */
bool openusd_explain_empty(const struct openusd_watch *watch, const char *path, const char *program);

#endif
