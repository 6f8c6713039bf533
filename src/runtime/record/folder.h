/* The rules for what is at a trace's path, which the recorder and `lapse record` must share.
 *
 * The environment carries a recording to the processes of a run:
 *   LAPSE_OUTPUT           the path
 *   LAPSE_RUN              the run id
 *   LAPSE_RING             a size, as lapse_size_parse() reads it
 *   LAPSE_CAPTURE_RANGE    NAME or NAME@DOMAIN
 *   LAPSE_DOMAINS          the only domains to record; LAPSE_EXCLUDE_DOMAINS, those to leave out. Commas separate
 *                          them, a backslash quotes the next byte, and `default` is the global domain
 *   LAPSE_CLOCK            `monotonic`, to leave the processor's counter alone
 *
 * Functions return 0 or a negative errno value unless they say otherwise. */
#ifndef LAPSE_RECORD_FOLDER_H
#define LAPSE_RECORD_FOLDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LAPSE_CONTROL_FILE "control" /* what the writers in a folder share. It is no part of the trace */

enum {
    LAPSE_RUN_ID_BYTES = 128,
    LAPSE_PATH_BYTES = 4096,
    /* The run file's own blocks end before this. A process that can't make a file puts its stream after them. */
    LAPSE_RUN_FILE_BYTES = 128 << 10,
};

int lapse_path_join(char out[LAPSE_PATH_BYTES], const char *folder, const char *name);
/* A hidden neighbour: for a/trace.lapse, a/.trace.lapse.SUFFIX. */
int lapse_path_beside(char out[LAPSE_PATH_BYTES], const char *path, const char *suffix);

/* Copies LAPSE_RUN, or else the launcher's job id (Open MPI, PMI, Slurm). Returns false if there is neither. */
bool lapse_run_id_inherited(char id[LAPSE_RUN_ID_BYTES]);

/* Makes up an id that no other run has. */
void lapse_run_id_fresh(char id[LAPSE_RUN_ID_BYTES]);

/* The id of a process that found LAPSE_OUTPUT set to `output`, and inherited no id. It names the topmost ancestor that
 * started with that setting, so the programs of one script share it. */
void lapse_run_id_by_ancestry(char id[LAPSE_RUN_ID_BYTES], const char *output);

/* The process's rank from its launcher, or -1. */
int64_t lapse_run_rank(void);

/* Reads a size such as 65536, 512K, 8M or 1G. */
int lapse_size_parse(const char *text, uint64_t *bytes);

/* Serialises changes at `path` between processes. Hold it around each of the calls below, and from the check for
 * writers until a packed file has taken the folder's place. Returns what to pass to lapse_folder_unlock(). A process
 * holds one at a time. */
int lapse_folder_lock(const char *path);
void lapse_folder_unlock(int lock);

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
 * counts as a writer by keeping a shared flock on the run file. */
bool lapse_folder_has_writers(const char *path);

#endif
