/* Pairs the starts and ends of a followed stream's ranges and spans. Lanes are read one after another, so an end may
 * be read before its start, by up to one poll. */
#ifndef LAPSE_READ_NATIVE_FOLLOW_LIVES_H
#define LAPSE_READ_NATIVE_FOLLOW_LIVES_H

#include "tool/read/native/follow/source.h"

/* The lane in which a life started. It lasts as long as its source. */
struct life_origin {
    struct followed_thread *thread;
    int64_t restated_ns; /* when a checkpoint last listed all the lives that it had open */
};

struct life {
    struct id_entry entry;
    struct followed_call call;
    const struct life_origin *origin; /* NULL until its start is known */
    int64_t open_ns;                  /* the latest time at which it was surely open */
    int64_t end_ns;
    bool has_ended;
    uint64_t poll; /* the last that spoke of it */
};

/* These return the life if that gives it both a start and an end, and otherwise NULL. The first is for a start, and
 * for a checkpoint that restates one after a gap, at `open_ns`. */
struct life *lives_start(struct followed_source *source, uint64_t id, struct followed_call call,
                         const struct life_origin *origin, int64_t open_ns);
struct life *lives_end(struct followed_source *source, uint64_t id, int64_t end_ns);

/* Forgets one whose start its writer has taken back. */
void lives_take_back(struct followed_source *source, uint64_t id);

/* These say that lives were still open: one, or those of an OPEN_IDS record. */
void lives_confirm(struct followed_source *source, uint64_t id, int64_t open_ns);
void lives_confirm_list(struct followed_source *source, const struct lapse_record *record);

/* After each poll: forgets those that have ended, or must have. */
void lives_sweep(struct followed_source *source);

void lives_visit_open(struct followed_source *source, follow_open_callback *visit, void *context);

#endif
