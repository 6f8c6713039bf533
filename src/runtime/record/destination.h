/* Where a recording goes: a folder that this process has joined, or memory. A forked child keeps its parent's.
 * All of this needs the recorder's lock. */
#ifndef LAPSE_RECORD_DESTINATION_H
#define LAPSE_RECORD_DESTINATION_H

#include "runtime/os/file.h"
#include "runtime/record/folder.h"

#include <stdatomic.h>

/* The folder's `control` file, which all its writers map. */
struct lapse_control {
    uint64_t run_file_end; /* where a stream in the run file appends */
    atomic_uint open_captures;
};

struct lapse_destination {
    char path[LAPSE_PATH_BYTES]; /* absolute, or empty for memory */
    char run_id[LAPSE_RUN_ID_BYTES];
    uint64_t ring_bytes;
    bool awaits_capture;
    struct lapse_os_file run_file; /* under a shared flock, so that the folder is neither moved nor packed */
    void *run_file_page;           /* keeps that lock even if the program closes the descriptor */
    struct lapse_control *control; /* or NULL */
    bool is_control_in_use;
};

/* Joins the folder at `path`, as one of the run `run_id`. A NULL path means memory. Returns 0 or a negative errno. */
int lapse_destination_open(struct lapse_destination **destination, const char *path, const char *run_id);

/* Makes the folder again, after it has been deleted. */
int lapse_destination_restore(struct lapse_destination *destination);

/* Gives back its descriptor, if no stream has borrowed that. */
void lapse_destination_put_down(struct lapse_destination *destination);

void lapse_destination_close(struct lapse_destination *destination);

/* This process's arguments. The text lasts until the lock is released. */
const char *lapse_destination_command(size_t *bytes);

#endif
