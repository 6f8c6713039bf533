/* Notes when the processes of a run die, and how, from outside and without changing what they see.
 *
 * The command is a child, so its death is always seen. Any other process is found by its file in the trace's folder,
 * and is watched through a pidfd, so one that lives only for a moment may be missed. */
#ifndef LAPSE_CLI_RECORD_DEATHS_H
#define LAPSE_CLI_RECORD_DEATHS_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct death_watch;

/* It appends a death entry to `entries` for each death that it sees, and with `takes_readings` its last looks at that
 * process's threads. Both pointers must outlast it. */
struct death_watch *death_watch_new(const char *folder, pid_t command, bool takes_readings, GByteArray *entries);

/* Watches until `descriptor` can be read. */
void death_watch_wait(struct death_watch *watch, int descriptor);

/* Call it once the command has died. It reaps the command, frees the watch, and returns the wait status. */
int death_watch_finish(struct death_watch *watch);

#endif
