/* The executable and shared libraries that the dynamic loader has put in this process. These may change errno. */
#ifndef LAPSE_OS_LOADER_H
#define LAPSE_OS_LOADER_H

#include <link.h>
#include <stdbool.h>

/* Calls `visit` twice for each object that has been loaded since the last call: in pass 0 for all of them, and then in
 * pass 1. An object may be visited again later. All have been relocated, none is loaded or unloaded meanwhile, and
 * only one thread visits at a time. Until libc has been initialised, this does nothing. */
void lapse_os_visit_new_objects(void (*visit)(const struct dl_phdr_info *object, int pass));

/* Stores a pointer in an object's data, even in the part that the loader has made read-only after relocating it.
 * Returns false if it can't. */
bool lapse_os_object_store(const struct dl_phdr_info *object, void **slot, void *pointer);

/* Runs `run` in the child of every later fork(). */
void lapse_os_after_fork(void (*run)(void));

#endif
