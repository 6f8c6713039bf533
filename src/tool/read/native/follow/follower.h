/* Follows a recording from outside while it is written, a ring or a growing file, with each thread and process as it
 * appears. It reads only what is new, and keeps only what is open, so its cost stays the same however long the run.
 * The program never waits for it: when it falls behind, it skips, and counts exactly what it skipped. */
#ifndef LAPSE_READ_NATIVE_FOLLOW_FOLLOWER_H
#define LAPSE_READ_NATIVE_FOLLOW_FOLLOWER_H

#include "tool/read/native/follow/visitor.h"

struct follow_options {
    bool skips_the_past;  /* the first poll reads only each lane's latest block, to learn what is open */
    double core_share;    /* of one core, that the calling thread may use in all before the follower skips; or 0 */
    int64_t rank;         /* that of the processes to follow, or -1 for all */
    int64_t most_wait_ns; /* between polls */
};

struct follow_status {
    uint64_t read_events; /* both so far, as a checkpoint counts them: a scope is one */
    uint64_t skipped_events;
    uint32_t processes; /* that run at present */
    uint32_t threads;
    uint32_t unread_files; /* that could not be opened */
    bool has_writers;      /* `lapse record` is one */
    int64_t wait_ns;       /* until the next poll, which is less while a ring turns fast */
};

/* `folder` need not exist yet. Names are added to `model`. The model and the visitor must outlast the follower. */
struct follower *follower_new(const char *folder, struct model *model, const struct follow_visitor *visitor,
                              struct follow_options options);
void follower_free(struct follower *follower);

/* Tells the visitor what has happened since the last poll. */
const struct follow_status *follower_poll(struct follower *follower);

/* Visits what running processes had open at the last poll. */
void follower_visit_open(struct follower *follower, follow_open_callback *visit, void *context);

#endif
