/* The tracks of a Perfetto trace, and the processes and threads that they belong to. */
#ifndef LAPSE_READ_PERFETTO_TRACKS_H
#define LAPSE_READ_PERFETTO_TRACKS_H

#include "tool/read/import/import.h"

#include <perfetto.pb-c.h>

struct perfetto_track {
    uint64_t id;
    uint64_t parent;       /* or 0 */
    struct interned *name; /* or NULL */
    /* Its own, or once it is placed, those of its nearest ancestor that has any; or NULL. */
    const struct interned *pid;
    const struct interned *tid;
    bool is_thread; /* its slices nest, as the scopes of `tid` */
    bool is_placed;
    bool skips_next_end; /* its last begin was only for viewers */
    bool is_counter;
    bool is_thread_clock; /* a counter of its thread's CPU time or instructions, which comes with every event */
    bool is_incremental;
    int64_t multiplier;
    double total;        /* of an incremental counter */
    uint64_t generation; /* the sequence's, when that was last added to */
};

struct perfetto_tracks {
    struct import *import;
    GHashTable *by_id;
};

void tracks_init(struct perfetto_tracks *tracks, struct import *import);
void tracks_clear(struct perfetto_tracks *tracks);

/* For the first pass: learns of tracks, and of the names of processes and threads. */
void tracks_read(struct perfetto_tracks *tracks, const Perfetto__Outline *packet);

/* For the second. One that was never described has no name and no parent. */
struct perfetto_track *tracks_get(struct perfetto_tracks *tracks, uint64_t id);

#endif
