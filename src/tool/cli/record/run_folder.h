/* The folder of a run, as `lapse record` holds it: from before the command starts until it is packed. */
#ifndef LAPSE_CLI_RECORD_RUN_FOLDER_H
#define LAPSE_CLI_RECORD_RUN_FOLDER_H

#include "runtime/run/folder.h"
#include "tool/cli/record/presence.h"

#include <glib.h>

struct run_folder {
    const char *title; /* the path as the user gave it */
    char *path;        /* absolute */
    char run_id[LAPSE_RUN_ID_BYTES];
    int run_file;             /* under a shared flock, which makes this process a writer */
    bool has_locks;           /* that flock worked */
    struct presence presence; /* if other `lapse record`s may share the run */
    GByteArray *outcome;      /* entries to write on closing */
};

/* Returns false after complaining. `command` ends with NULL. */
bool run_folder_open(struct run_folder *folder, const char *path, const char *const *command);

/* Records the command's wait status, unless that is -1, and packs the folder if no writer is left. Returns whether it
 * is now a file, and otherwise says why not. */
bool run_folder_close(struct run_folder *folder, int status);

#endif
