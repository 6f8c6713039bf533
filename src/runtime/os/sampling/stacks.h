/* Threads' stacks, and the other memory that a program which samples itself needs. These may change errno. */
#ifndef LAPSE_OS_SAMPLING_STACKS_H
#define LAPSE_OS_SAMPLING_STACKS_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* If the stack pointer is within these, all from there to the top can be read. */
struct lapse_os_stack_bounds {
    uintptr_t low;
    uintptr_t top;
};

/* The size of the stack that a thread with these attributes, or with NULL the usual ones, is given. */
size_t lapse_os_thread_stack_bytes(const pthread_attr_t *attributes);

/* For the calling thread. `bytes` is the size of its stack, or 0 for the main thread. */
struct lapse_os_stack_bounds lapse_os_stack_bounds(size_t bytes);

/* Copies the top of the calling thread's stack, or of a fiber's, and returns how much. A handler may call it. */
size_t lapse_os_stack_copy(struct lapse_os_stack_bounds bounds, uintptr_t pointer, void *copy, size_t capacity);

/* A stack for signal handlers, since the thread may be on one with no room for them. Returns zeroed memory, or NULL.
 * Until it is offered, the caller may keep things at its start. */
void *lapse_os_signal_stack_new(void);
/* Makes it the calling thread's, unless that has one. */
void lapse_os_signal_stack_offer(void *stack);
void lapse_os_signal_stack_free(void *stack);

/* Whether a signal stack of the program's own may be too small for a sample, and whether the thread has no such one. */
bool lapse_os_signal_stack_is_small(const stack_t *stack);
bool lapse_os_signal_stack_has_room(void);
/* As sigaltstack(). */
int lapse_os_signal_stack_set(const stack_t *stack, stack_t *old);

/* Attaches to System V shared memory that starts with `token`, or returns NULL. */
void *lapse_os_shared_memory(int id, uint64_t token);

/* Calls `take` with each line of /proc/self/maps that is for code, with its newline. */
void lapse_os_list_code_mappings(void (*take)(void *context, const char *line, size_t length), void *context);

#endif
