/* One era's output: a file, to which blocks are added at an offset that all threads share.
 * All of this needs the recorder's lock. */
#ifndef LAPSE_RECORD_STREAM_H
#define LAPSE_RECORD_STREAM_H

#include "format/format.h"
#include "runtime/record/destination.h"

/* Blocks start at multiples of this, so that no header lies across two pages. */
enum { LAPSE_BLOCK_ALIGNMENT = 64 };

struct lapse_stream {
    uint64_t id;
    uint32_t users;     /* the recorder while this is its stream, each lane that is attached, and each snapshot */
    uint32_t snapshots; /* that are reading the file */
    uint32_t appends;   /* that are writing to it */
    struct lapse_os_file file;
    bool is_in_run_file; /* among other processes' blocks */
    bool is_deleted;
    bool has_warned;
    struct lapse_block *status_block;
    uint64_t *end; /* `own_end`, or the run file's */
    uint64_t own_end;

    uint32_t lane_count;
    uint64_t thread_count;

    uint64_t ring_bytes;
    uint32_t ring_chunk_bytes;
    uint64_t ring_chunks_left; /* that may still be added */
    uint64_t census_ticks;     /* of the last census */
    const struct lapse_block *census_block;

    /* See record/definitions.h. */
    struct lapse_block *definitions;
    uint32_t definitions_bytes;
    uint64_t definition_blocks;
    const struct lapse_definition *last_defined;
    uint64_t first_ticks;
    uint64_t sample_ticks; /* when the next sample is due */
    bool has_clock_stepped;

    char path[LAPSE_PATH_BYTES]; /* empty for memory */
};

/* The recorder's stream, made now if need be. NULL if the recorder is off, or if it can't be made: that is said once.
 */
struct lapse_stream *lapse_stream_current(void);

/* Makes it now. Returns 0 or a negative errno value. */
int lapse_stream_create(void);

/* Parts the recorder from its stream, if it has one. With `discard`, what it holds is deleted. */
void lapse_stream_retire(bool discard);

void lapse_stream_release(struct lapse_stream *stream);

/* Adds and maps an unused live block, of `bytes` with its header. Returns NULL if it can't, which is said once. */
struct lapse_block *lapse_stream_add_live(struct lapse_stream *stream, enum lapse_block_kind kind, uint32_t bytes);

/* Adds a sealed copy of a live block, releasing the lock meanwhile. A failure is said once. */
void lapse_stream_append(struct lapse_stream *stream, struct lapse_block header, const void *content);

/* A descriptor for the file, even if that has been deleted; or a negative errno value. */
int lapse_stream_descriptor(struct lapse_stream *stream);

#endif
