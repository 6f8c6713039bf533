/* Tells threads apart without a system call. On bare metal the port tells tasks and interrupts apart. */
#ifndef LAPSE_OS_CONTEXT_H
#define LAPSE_OS_CONTEXT_H

#include <stdint.h>

/* Never 0, and never the same for two threads that are alive. */
uintptr_t lapse_os_context(void);

#endif
