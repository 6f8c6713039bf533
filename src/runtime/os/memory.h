/* Memory for code inside the user's program, taken from the kernel rather than from the program's allocator.
 * These keep errno, and may be called from a signal handler. */
#ifndef LAPSE_OS_MEMORY_H
#define LAPSE_OS_MEMORY_H

#include <stddef.h>

/* Zeroed pages, or NULL. They cost nothing until they are touched. */
void *lapse_os_map(size_t bytes);
void lapse_os_unmap(void *pages, size_t bytes);

/* A zeroed object, aligned to 16 bytes, that is never freed; or NULL. Takes no lock. */
void *lapse_os_keep(size_t bytes);

#endif
