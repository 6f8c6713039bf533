/* Fibers: a scheduler that says which fiber runs gives each a track of its own, shown as a thread is. Scopes then nest
 * within their fiber, whichever threads it runs on. docs/annotating.md is the manual.
 *
 * These keep errno, and work whether or not a recording is on. A signal handler may not call them. */
#ifndef LAPSE_FIBER_H
#define LAPSE_FIBER_H

#include <lapse/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lapse_fiber lapse_fiber;

/* The name is copied. Returns NULL once 10,000 are alive, and the trace counts that. */
LAPSE_API lapse_fiber *lapse_fiber_create(const char *name);

/* Says that the calling thread runs `fiber` from now on, or with NULL that it runs none. Call it at each switch. A
 * fiber is on one thread at a time, so that thread must switch away from it before another switches to it. */
LAPSE_EVENT_API void lapse_fiber_switch(lapse_fiber *fiber);

/* No other thread may be running it. What it has open never ends. NULL does nothing. */
LAPSE_API void lapse_fiber_destroy(lapse_fiber *fiber);

#ifdef __cplusplus
}
#endif

#endif
