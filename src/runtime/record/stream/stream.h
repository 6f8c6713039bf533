/* A stream is the output of one generation of the recorder. All of this needs the recorder's lock. */
#ifndef LAPSE_RECORD_STREAM_STREAM_H
#define LAPSE_RECORD_STREAM_STREAM_H

#include "runtime/record/stream/definitions.h"

enum { LAPSE_MAX_RING_CHUNK_BYTES = 8 << 20 };

/* What the lanes of a ring share. lane/ring.c owns it. */
struct lapse_ring {
    uint64_t bytes;          /* 0 if the stream keeps everything */
    uint32_t chunk_bytes;    /* the usual size of a chunk, and the least */
    int64_t bytes_left;      /* for more chunks. One large chunk may overdraw it */
    bool is_file_full;       /* adding a chunk has failed, so the ring makes do with those that it has */
    uint8_t *checkpoint;     /* room in which to put one together */
    uint64_t open_ids_ticks; /* when the latest list of open ranges and spans was taken */
    const struct lapse_block *open_ids_block; /* which holds that list */
};

struct lapse_stream {
    uint32_t users;     /* the recorder while this is its stream, each lane that is attached, and each snapshot */
    uint32_t snapshots; /* that are reading the file */
    /* These three need no lock. */
    atomic_uint lane_count;
    _Atomic uint64_t thread_count;
    atomic_uint spare_chunks; /* that lanes have added in order to hand full ones over */
    struct lapse_ring ring;
    struct lapse_entry_writer entries;
    struct lapse_stream_file file;
};

/* The recorder's stream, made now if need be. NULL if the recorder is off, or if the stream can't be made, which is
 * reported once. */
struct lapse_stream *lapse_stream_current(void);

/* Makes it now. Returns 0 or a negative errno value. */
int lapse_stream_create(void);

/* Parts the recorder from its stream, if it has one. With `discard`, what the stream holds is deleted. */
void lapse_stream_retire(bool discard);

/* Ends one of its `users`. */
void lapse_stream_release(struct lapse_stream *stream);

#endif
