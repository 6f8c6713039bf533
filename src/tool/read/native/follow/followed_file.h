/* Reads what is new in each lane of one file. Every poll brings every lane up to the present, by skipping if it must.
 */
#ifndef LAPSE_READ_NATIVE_FOLLOW_FOLLOWED_FILE_H
#define LAPSE_READ_NATIVE_FOLLOW_FOLLOWED_FILE_H

#include "tool/read/native/decode/batch.h"
#include "tool/read/native/follow/visitor.h"

/* One poll of all the files. */
struct follow_round {
    struct model *model;
    const struct follow_visitor *visitor;
    struct batch batch;
    struct buffer scratch;
    int64_t rank;         /* that of the streams to follow, or -1 for all */
    int64_t elapsed_ns;   /* since the last poll began */
    int64_t start_ns;     /* when this one began, on the monotonic clock, or 0 before the first */
    int64_t wall_ns;      /* the same on the wall clock */
    int64_t cpu_limit_ns; /* on thread_cpu_ns(). Past that, a lane skips to its last two blocks */
    bool skips_the_past;  /* each lane starts at its latest block */

    /* What it found. */
    uint64_t read_events;
    uint64_t skipped_events;
    double ring_turns;     /* the most of any ring that was new, which is over 1 if it was lapped */
    uint32_t processes;    /* that still run */
    uint64_t life_buckets; /* which each poll goes through */
    uint32_t threads;      /* of those */
};

int64_t thread_cpu_ns(void);

/* Takes over `descriptor`. */
struct followed_file *followed_file_new(const char *path, int descriptor);
void followed_file_free(struct followed_file *file);

/* Returns false once the file's writers have gone and all of it has been read. */
bool followed_file_poll(struct followed_file *file, struct follow_round *round);

void followed_file_visit_open(struct followed_file *file, follow_open_callback *visit, void *context);

#endif
