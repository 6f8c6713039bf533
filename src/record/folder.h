/* The rules for what is at a trace's path, which the recorder and `lapse record` must share.
 *
 * The environment carries a recording to the processes of a run:
 *   LAPSE_OUTPUT           the path
 *   LAPSE_RUN              the run id
 *   LAPSE_RING             a size, as lapse_size_parse() reads it
 *   LAPSE_CAPTURE_RANGE    NAME or NAME@DOMAIN
 *   LAPSE_DOMAINS          the only domains to record; LAPSE_EXCLUDE_DOMAINS, those to leave out. Commas separate
 *                          them, a backslash quotes the next byte, and `default` is the global domain
 *
 * Functions return 0 or a negative errno value unless they say otherwise. */
#ifndef LAPSE_RECORD_FOLDER_H
#define LAPSE_RECORD_FOLDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LAPSE_RUN_ID_BYTES = 128, LAPSE_PATH_BYTES = 4096 };

/* Copies LAPSE_RUN, or else the launcher's job id (Open MPI, PMI, Slurm). Returns false if there is neither. */
bool lapse_run_id_inherited(char id[LAPSE_RUN_ID_BYTES]);

/* Makes up an id that no other run has. */
void lapse_run_id_fresh(char id[LAPSE_RUN_ID_BYTES]);

/* Reads a size such as 65536, 512K, 8M or 1G. */
int lapse_size_parse(const char *text, uint64_t *bytes);

/* Serialises changes at `path` between processes. Hold it around each of the calls below, and from the check for
 * writers until a packed file has taken the folder's place. Returns what to pass to lapse_folder_unlock(). */
int lapse_folder_lock(const char *path);
void lapse_folder_unlock(int lock);

struct lapse_join {
    const char *run_id;
    const char *command; /* arguments, with a zero byte between them */
    size_t command_bytes;
    bool joins_any_live_run;         /* else a folder that another run is still writing gives -EBUSY */
    char moved_to[LAPSE_PATH_BYTES]; /* out: where an earlier run's trace went, or "" */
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
