/* The capture range of a run, which is open while any of its processes has a scope or range of that name open.
 *
 * Each process counts its own in a slot of the folder's control file, as well as in the total. So when one dies or
 * calls exec inside the range, another can take its part out. */
#ifndef LAPSE_RECORD_STREAM_CAPTURES_H
#define LAPSE_RECORD_STREAM_CAPTURES_H

#include "format/format.h"
#include "runtime/run/control.h"

/* The values of a SWITCH record. */
struct lapse_thrown_switch {
    uint64_t number; /* odd if recording stops; 0 if nothing has changed */
    uint64_t ticks;  /* from lapse_os_ticks(): no later than recording resumed, and no earlier than it stopped */
    enum lapse_switch which;
};

/* These need no lock. Closing takes out up to `count`, since the exit or a clear may have taken it out already. */
struct lapse_thrown_switch lapse_captures_open(struct lapse_captures *captures, struct lapse_capture_holder *holder);
struct lapse_thrown_switch lapse_captures_close(struct lapse_captures *captures, struct lapse_capture_holder *holder,
                                                unsigned count);

/* The rest need the recorder's lock, and a recording that has a capture range. */

/* The process's holder, which it claims if need be. Call it again whenever the recorder's stream has changed. */
struct lapse_capture_holder *lapse_captures_join(void);

/* Takes out the counts of processes that have ended. It asks the kernel at most once a millisecond, and not at all
 * while this process holds the range open itself. */
struct lapse_thrown_switch lapse_captures_reap(void);

#endif
