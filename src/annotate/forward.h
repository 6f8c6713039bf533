/* Passes the TRACE_* vocabulary on to an attached NVTX tool, in the global domain. src/nvtx/forward/ implements it.
 *
 * Call these only while the gate has LAPSE_GATE_FORWARD, which is never cleared once it is set. They keep errno, and
 * record nothing. A note's `name` need not be terminated. */
#ifndef LAPSE_ANNOTATE_FORWARD_H
#define LAPSE_ANNOTATE_FORWARD_H

#include "record/events.h"

/* A push and a pop. End only a scope whose begin was forwarded. */
void lapse_forward_scope_begin(const struct lapse_note *note);
void lapse_forward_scope_end(void);

/* The end closes the thread's innermost range of that name, or does nothing if there is none. */
void lapse_forward_keyed_begin(const struct lapse_note *note);
void lapse_forward_keyed_end(const struct lapse_note *note);

void lapse_forward_mark(const struct lapse_note *note);

/* The tool is given the counter's value: for a delta, the running total of the process. */
void lapse_forward_counter(const struct lapse_note *note, double amount, bool is_delta);

#endif
