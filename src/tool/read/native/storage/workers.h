/* Runs jobs on the other cores, oldest first. Only the thread that made the workers may call these. */
#ifndef LAPSE_READ_NATIVE_STORAGE_WORKERS_H
#define LAPSE_READ_NATIVE_STORAGE_WORKERS_H

#include "tool/read/native/storage/load.h"

/* The caller's own state for a job starts with this, and is not to be touched until workers_wait() has returned. */
struct block_job {
    void (*run)(struct block_job *job, struct loader *loader);
    GList link;
    bool is_started;
    bool is_done;
};

/* The threads that run jobs, the caller's included: LAPSE_READER_THREADS, or else one a core. At most 8. */
unsigned workers_thread_count(void);

struct workers *workers_new(void);
/* Jobs that have not started never will. */
void workers_free(struct workers *workers);

void workers_submit(struct workers *workers, struct block_job *job);
/* Runs the job here if it has not started, and other jobs while it is under way. */
void workers_wait(struct workers *workers, struct block_job *job);

#endif
