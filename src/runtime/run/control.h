/* The layout of a folder's control file, which all its writers map. `lapse record` only reads it. */
#ifndef LAPSE_RUN_CONTROL_H
#define LAPSE_RUN_CONTROL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* A process's part in the capture range. record/stream/captures.h has the rules. */
struct lapse_capture_holder {
    _Atomic uint64_t stream_id; /* 0 while the slot is free */
    atomic_uint count;
    atomic_uint process_id;
    _Atomic uint64_t process_id_namespace;
    atomic_bool has_lock; /* its stream's file stays locked while it lives */
};

/* A process past this many, alive at once, keeps the range open if it dies in it. */
enum { LAPSE_CAPTURE_HOLDERS = 256 };

struct lapse_captures {
    atomic_uint open;
    _Atomic uint64_t openings; /* the times that `open` has left 0, and has returned to it */
    _Atomic uint64_t closings;
    struct lapse_capture_holder holders[LAPSE_CAPTURE_HOLDERS];
};

struct lapse_control {
    _Atomic uint64_t run_file_end; /* where a stream in the run file appends */
    atomic_int free_blocks;        /* in the run file: those that a ring has evicted, and nobody has reused */
    struct lapse_captures captures;
};

#endif
