/* What happens when memory runs out. GLib has no way to report that, and aborts.
 *
 * The program turns the abort into a message and an exit status. The report library may do nothing to its host, so it
 * checks as it reads that memory is still to be had, and gives up with an error while there is some left. */
#ifndef LAPSE_READ_MEMORY_H
#define LAPSE_READ_MEMORY_H

#include "tool/read/failure.h"

/* For the program alone. From now on a failed allocation exits with `status`, and memory_has_room() is always true. */
void memory_exit_when_exhausted(int status);

/* A thread that the tool starts calls this first, with room that lasts as long as it runs. */
enum { SIGNAL_STACK_BYTES = 64 << 10 };
void memory_guard_thread(char stack[SIGNAL_STACK_BYTES]);

/* For what another library allocates and may fail to: returns `memory`, or does as GLib does if that is NULL. */
void *memory_require(void *memory);

/* Sets the error for a failed allocation that can be reported. Returns false. */
bool memory_fail(GError **error);

/* How much the process has grown during a job. Start it with zeros. */
struct memory_watch {
    size_t grown_bytes;
    size_t resident_bytes; /* at the last check */
    int64_t checked_us;    /* 0 starts a new stretch of the job: what the process took in between isn't counted */
};

/* Whether the job could take twice as much again, which covers a growing array and the output that follows the reading.
 * It checks at most once a millisecond, so call it as often as is convenient. */
bool memory_has_room(struct memory_watch *watch, GError **error);

/* Call it before a step that may take `bytes` at once, which the checks above would come too late for. It is true at
 * no cost if they are few. Any thread may call it. */
bool memory_allows(size_t bytes, GError **error);

/* The most that a scope takes for being open, in all stages together. */
enum { OPEN_SCOPE_MEMORY_BYTES = 1024 };

#endif
