/* Controls this process's recording. <lapse/trace.h> and <lapse/lapse.h> both include this.
 *
 * Any thread may make these calls at any moment, inside open scopes too, but a signal handler may not. Those that
 * return an int give 0 or a negative errno value, which lapse_strerror() explains. */
#ifndef LAPSE_RECORDING_H
#define LAPSE_RECORDING_H

#include <lapse/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zero always means the default. Append only, and leave no padding. */
struct lapse_options {
    uint64_t size;       /* set by LAPSE_OPTIONS() */
    uint64_t ring_bytes; /* keep only the latest events, in this much space; default: keep everything */
    uint64_t no_usage;   /* 1 takes no readings of CPU time, waits and page faults; default: take them */
    /* Keep only the calls that took this long, and count the rest. The default is LAPSE_MIN_DURATION's, or all. */
    uint64_t min_duration_ns;
    /* Leave out the names that match these patterns, which have * and ?, as well as those of LAPSE_EXCLUDE_NAMES. The
     * array ends with NULL. */
    const char *const *exclude_names;
#if UINTPTR_MAX == UINT32_MAX
    uint32_t unused;
#endif
};
#define LAPSE_OPTIONS(...)                                \
    {                                                     \
        .size = sizeof(struct lapse_options), __VA_ARGS__ \
    }

/* Starts recording into a folder at `path`. A trace of an earlier run there moves to a numbered name. With a NULL
 * `path` the recording stays in memory, for lapse_recording_snapshot() and <lapse/report.h>.
 *
 * `options` may be NULL; neither argument is used after the call returns.
 * Returns -EBUSY if there is a recording already, -EEXIST if something other than a trace is at `path`, or the error
 * from creating the trace. */
LAPSE_API int lapse_recording_start(const char *path, const struct lapse_options *options);

/* Ends the recording. Scopes that are open stay open in the trace. A program need not call this before it exits.
 * Returns -ENOENT if there is no recording. */
LAPSE_API int lapse_recording_stop(void);

/* Resumes a disabled recording, or starts one in memory if there is none. */
LAPSE_API int lapse_recording_enable(void);

/* Pauses the recording. What has begun by now still gets its true end. */
LAPSE_API void lapse_recording_disable(void);

LAPSE_API bool lapse_recording_is_enabled(void);

/* Forgets what this copy of the library has recorded, and the scopes that are open. It stays enabled or disabled. */
LAPSE_API int lapse_recording_clear(void);

/* Saves what this copy of the library has recorded so far as one trace file, and records on. An earlier trace at
 * `path` moves to a numbered name. Returns -ENOENT if there is no recording, and -EEXIST as lapse_recording_start(). */
LAPSE_API int lapse_recording_snapshot(const char *path);

/* The same, written to `descriptor` at its current offset. */
LAPSE_API int lapse_recording_snapshot_to(int descriptor);

/* CLOCK_MONOTONIC, in nanoseconds: the time base of finished intervals. */
LAPSE_API uint64_t lapse_now(void);

#ifdef __cplusplus
}
#endif

#endif
