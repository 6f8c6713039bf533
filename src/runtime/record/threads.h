/* Which thread has which lane.
 *
 * Nothing runs when a thread exits: a destructor would need an allocation, and events may come after it anyway. A new
 * thread asks the kernel whether a few of the others still live, and takes over the lane of one that doesn't.
 * All of this needs the recorder's lock. */
#ifndef LAPSE_RECORD_THREADS_H
#define LAPSE_RECORD_THREADS_H

#include "runtime/record/lane.h"

enum { LAPSE_FIRST_FRAMES = 64 };

/* The calling thread's lane: `own`, unless that is NULL. Returns NULL if memory has run out. */
struct lapse_lane *lapse_threads_adopt(struct lapse_lane *own);

/* Takes the kernel's name for the calling thread, unless the program has named it. Returns whether that is new. */
bool lapse_threads_refresh_name(struct lapse_lane *lane);

/* Keeps the name for the thread with that id, which need not have a lane yet. */
void lapse_threads_name(uint32_t thread_id, const char *name, size_t bytes);

/* Seals the lanes of the calling thread and of those that have exited, and says in the stream how far they got. */
void lapse_threads_finish(struct lapse_stream *stream);

/* Parts from their streams the lanes of threads that have exited. */
void lapse_threads_tidy(void);

/* Makes room for one more frame. Needs no lock. */
bool lapse_threads_grow_stack(struct lapse_lane *lane);

#endif
