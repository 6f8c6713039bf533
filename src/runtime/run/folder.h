/* The rules for what is at a trace's path, which the recorder and `lapse record` must share.
 * Functions return 0 or a negative errno value unless they say otherwise. */
#ifndef LAPSE_RUN_FOLDER_H
#define LAPSE_RUN_FOLDER_H

#include "format/format.h"
#include "runtime/os/file.h"
#include "runtime/os/path.h"
#include "runtime/run/run.h"

/* What the writers in a folder share. Neither it nor a queue, which is `control-ID`, is part of the trace. */
#define LAPSE_CONTROL_FILE "control"

/* The run file's own blocks end before this. A process that can't make a file puts its stream after them. */
enum { LAPSE_RUN_FILE_BYTES = 128 << 10 };

/* The run file's second block. It is made with the folder, so a process that finds the disk full can count in it. */
struct lapse_run_status_block {
    struct lapse_block header;
    struct lapse_run_losses losses;
    atomic_int starts_until_eviction; /* past the block's length, so only writers see it */
};

/* Maps that block of an open run file. Returns NULL if it can't, or if an earlier release made the file. */
struct lapse_run_status_block *lapse_folder_map_status(int run_file);

/* The path of a stream's own file. */
int lapse_folder_stream_path(char out[LAPSE_PATH_BYTES], const char *folder, uint32_t process_id, uint64_t stream_id);

/* Whether readers take a file of that name for part of the folder's trace. */
bool lapse_folder_is_trace_file(const char *name);

/* Serialises changes at `path` between processes, as far as the file system allows. Hold it around each of the calls
 * below, and from the check for writers until a packed file has taken the folder's place. A process holds one at a
 * time. */
void lapse_folder_lock(const char *path);
void lapse_folder_unlock(void);

struct lapse_join {
    const char *run_id;
    const char *command; /* arguments, with a zero byte between them */
    size_t command_bytes;
    bool joins_any_live_run;         /* else a folder that another run is still writing gives -EBUSY */
    bool never_moves;                /* another run's trace gives -EEXIST */
    char moved_to[LAPSE_PATH_BYTES]; /* out: where an earlier run's trace went, or "" */
    char joined[LAPSE_RUN_ID_BYTES]; /* out: the id of the folder's run */
};

/* Makes `path` a folder of this run. It joins a folder of the same run, and puts a packed file of the same run back
 * into one; so a packed file opens with a plain trace block that holds the run entry. Any other trace moves to a
 * numbered name: trace.lapse to trace.1.lapse, or the next that is free. Anything else gives -EEXIST. */
int lapse_folder_join(const char *path, struct lapse_join *join);

/* Moves the trace at `path`, if there is one, to a numbered name. Errors are as for lapse_folder_join(). */
int lapse_folder_vacate(const char *path, char moved_to[LAPSE_PATH_BYTES]);

/* Whether a process holds a lock on any trace file in the folder. A `lapse record` whose command is still running
 * counts as a writer by keeping a shared lock on the run file. */
bool lapse_folder_has_writers(const char *path);

#endif
