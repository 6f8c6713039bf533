/* The file that holds a stream's blocks. Once it is open, any uninterrupted thread may add to it with no lock.
 * The first failure to add is reported on standard error. */
#ifndef LAPSE_RECORD_STREAM_FILE_H
#define LAPSE_RECORD_STREAM_FILE_H

#include "runtime/record/stream/destination.h"
#include "runtime/run/append.h"

struct lapse_stream_file {
    uint64_t stream_id;
    uint32_t process_id;
    struct lapse_os_file os;
    struct lapse_status_block *status;
    _Atomic uint64_t *end; /* where the next block goes: in `status`, in the folder's control file, or `own_end` */
    _Atomic uint64_t own_end;
    atomic_int *free_blocks;   /* with `is_run_file`, in the control file */
    struct lapse_queue *queue; /* or NULL */
    bool is_run_file;          /* it holds other processes' blocks too */
    bool is_locked;            /* so others can tell when its process has ended */
    atomic_int error;          /* of the last addition that failed */
    atomic_bool is_deleted;
    atomic_bool is_quiet;        /* it has warned once, or its stream is not yet made, or is over */
    char path[LAPSE_PATH_BYTES]; /* empty for memory */
};

/* Makes the file, with its status block. `file` is zeroed, with no descriptor. Needs the recorder's lock. Returns 0 or
 * a negative errno value. */
int lapse_stream_file_open(struct lapse_stream_file *file, struct lapse_destination *destination, uint32_t process_id);

/* Tells readers that it is no longer being written, though idle threads may keep parts of it mapped for long. */
void lapse_stream_file_unlock(struct lapse_stream_file *file);

/* Deletes it. A file in memory gives back its space, unless `is_being_read`. */
void lapse_stream_file_discard(struct lapse_stream_file *file, bool is_being_read);

void lapse_stream_file_close(struct lapse_stream_file *file);

/* A descriptor, even if the file has been deleted; or a negative errno value. lapse_os_file_return() must follow. */
int lapse_stream_file_borrow(struct lapse_stream_file *file);

/* Adds and maps an unused live block, of `bytes` with its header, or returns NULL. `offset` may be NULL. */
struct lapse_block *lapse_stream_file_add_live(struct lapse_stream_file *file, enum lapse_block_kind kind,
                                               uint32_t bytes, uint64_t *offset);

/* Adds a sealed copy of a live block. */
void lapse_stream_file_append(struct lapse_stream_file *file, struct lapse_block header, const void *content);

/* Why a file could not be made or written, given a negative errno value. strerror() may allocate, to translate. */
const char *lapse_stream_file_explain(int error);

#endif
