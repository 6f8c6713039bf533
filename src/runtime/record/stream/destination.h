/* Where a recording goes: a folder that this process has joined, or memory. A forked child keeps its parent's.
 * All of this needs the recorder's lock. */
#ifndef LAPSE_RECORD_STREAM_DESTINATION_H
#define LAPSE_RECORD_STREAM_DESTINATION_H

#include "runtime/record/stream/captures.h"
#include "runtime/run/folder.h"
#include "runtime/run/queue.h"

/* What recording adds to 1,024 empty scopes. */
struct lapse_overhead {
    uint64_t inside_ticks;
    uint64_t around_ticks;
};

struct lapse_destination {
    char path[LAPSE_PATH_BYTES]; /* absolute, or empty for memory */
    char run_id[LAPSE_RUN_ID_BYTES];
    uint64_t ring_bytes;
    uint64_t min_duration_ns;
    bool checks_every_label; /* the options leave out a label that call sites take for a plain one */
    struct lapse_overhead overhead;
    bool awaits_capture;
    struct lapse_os_file run_file;         /* under a shared lock, so that the folder is neither moved nor packed */
    struct lapse_run_status_block *status; /* or NULL. Being mapped, it keeps that lock if the descriptor is closed */
    struct lapse_control *control;         /* or NULL */
    bool is_control_in_use;
    struct lapse_queue *queue; /* NULL unless `lapse record` takes full chunks. It is never unmapped */
};

/* Joins the folder at `path`, as one of the run `run_id`. A NULL path means memory. Returns 0 or a negative errno. */
int lapse_destination_open(struct lapse_destination **destination, const char *path, const char *run_id);

/* Maps the folder's queue of that name, if it is there. */
void lapse_destination_find_queue(struct lapse_destination *destination, const char *name);

/* Makes the folder again, after it has been deleted. */
int lapse_destination_restore(struct lapse_destination *destination);

/* A descriptor of the run file for streams to use, or a negative number; and its path. lapse_os_file_return() must
 * follow. */
int lapse_destination_borrow_run_file(struct lapse_destination *destination, char path[LAPSE_PATH_BYTES]);

/* Closes the run file's descriptor until it is next needed, unless a stream is writing there. */
void lapse_destination_close_for_now(struct lapse_destination *destination);

void lapse_destination_close(struct lapse_destination *destination);

/* This process's arguments. The text lasts until the lock is released. */
const char *lapse_destination_command(size_t *bytes);

#endif
