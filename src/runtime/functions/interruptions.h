/* The calls of a signal handler that has interrupted the recorder, as it often does in a program that is all hooks.
 * They can't be written at once, so they wait here, and are then recorded as scopes that have ended. */
#ifndef LAPSE_FUNCTIONS_INTERRUPTIONS_H
#define LAPSE_FUNCTIONS_INTERRUPTIONS_H

#include "runtime/os/thread.h"
#include "runtime/record/events.h"

/* How many are waiting. */
extern LAPSE_HIDDEN LAPSE_THREAD_LOCAL atomic_uint lapse_interrupting_calls;

/* Past a limit, a call is counted as dropped. */
void lapse_interruption_begin(lapse_label label);
void lapse_interruption_end(lapse_label label);

/* The thread's lane must be free. */
void lapse_interruptions_record(void);

#endif
