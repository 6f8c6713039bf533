/* Reads all of a catalog's samples, sorts them by thread and time, and finds the process of each.
 *
 *     segment_reader.c → collect.c → deferred/sorter.c        once, while the catalog is made
 *     join → deferred/merge.c ─────→ samples/merge.c          in every pass
 *
 * A sampled process that recorded nothing itself gets a stream with no lanes. So it is ordered, placed in time and
 * paused like any other. */
#ifndef LAPSE_READ_NATIVE_SAMPLES_COLLECT_H
#define LAPSE_READ_NATIVE_SAMPLES_COLLECT_H

#include "tool/read/native/catalog/catalog.h"
#include "tool/read/native/deferred/sorter.h"

/* One program in one process, as one sampler saw it. Its times are monotonic. */
struct sampled_program {
    uint64_t pid;
    uint64_t start_ns;
    uint64_t stream_id; /* as the trace gives it, or 0 */
    uint64_t first_ns;  /* its start, or its first sample if that is earlier */
    uint64_t last_ns;
    const char *name;
    const char *command;
    bool awaits_capture;   /* it counts only while the capture range is open, and the trace has every switch of that */
    uint32_t sampler;      /* the model's */
    struct stream *stream; /* of its process */
    GHashTable *threads;   /* a kernel id to the number of a sampled_thread, plus 1 */
};

struct sampled_thread {
    struct sampled_program *program;
    int64_t tid;
    const char *name;
};

/* Zero-initialise it. In the sorter, an event's thread is the number of a sampled_thread, its label the stack, and its
 * amount the weight. */
struct collected_samples {
    struct sorter sorter;
    GPtrArray *programs;
    GArray *threads;
};

/* Call it once the other streams' definitions have been read. */
bool samples_collect(struct collected_samples *samples, struct catalog *catalog, GError **error);
void samples_clear(struct collected_samples *samples);

#endif
