/* Which thread has which lane.
 *
 * The recorder runs nothing when a thread exits: a destructor could need an allocation, and events may come after it
 * anyway. Instead a new thread asks the kernel whether a few of the others still live, and takes over the lane of one
 * that doesn't. All of this needs the recorder's lock. */
#ifndef LAPSE_RECORD_LANE_THREADS_H
#define LAPSE_RECORD_LANE_THREADS_H

#include "runtime/record/lane/lane.h"

/* What <lapse/fiber.h> hands out. control/fibers.c owns it. */
struct lapse_fiber {
    struct lapse_lane *_Atomic lane; /* NULL while a thread runs it, and once it is destroyed */
    uint32_t id;                     /* in place of a kernel id */
    struct lapse_thread_name name;
    struct lapse_fiber *next_unused;
};

/* The one that the calling thread runs, or NULL. Here it stands in for the thread. Needs no lock. */
extern LAPSE_HIDDEN LAPSE_THREAD_LOCAL struct lapse_fiber *lapse_running_fiber;

/* The calling thread's lane: `own`, unless that is NULL. Returns NULL if memory has run out.
 * A lane that it takes over may be past its limit, so the caller must make room in it even if it writes nothing. */
struct lapse_lane *lapse_threads_adopt(struct lapse_lane *own);

/* Keeps the name for the thread with that id, which need not have a lane yet. */
void lapse_threads_name(uint32_t kernel_id, const char *name, size_t bytes);

/* Closes the blocks of the calling thread and of those that have exited, and says in the stream how far each got. */
void lapse_threads_finish(struct lapse_stream *stream);

/* Parts from their streams the lanes of the calling thread and of those that have exited. */
void lapse_threads_detach_idle(void);

#endif
