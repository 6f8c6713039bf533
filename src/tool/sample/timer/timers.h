/* Samples that the program takes of itself, with CPU timers, in the library of runtime/sample/. It needs no privilege,
 * but its rate is at most that of the kernel's tick. */
#ifndef LAPSE_SAMPLE_TIMER_TIMERS_H
#define LAPSE_SAMPLE_TIMER_TIMERS_H

#include "tool/sample/source.h"

/* Returns NULL if it can't be done safely, and sets `obstacle` to a phrase that says why. Otherwise it adds to the
 * command's environment what that library needs. */
struct sample_source *timers_open(uint64_t period_ns, char ***environment, char **obstacle);

/* Whether any process has loaded the library, and found the queue. */
bool timers_have_reached_any(const struct sample_source *source);

#endif
