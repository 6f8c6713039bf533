/* Tells threads apart, or on bare metal, tasks and interrupts. A port implements it there. */
#ifndef LAPSE_ANNOTATE_CONTEXT_H
#define LAPSE_ANNOTATE_CONTEXT_H

#include <stdint.h>

/* Never 0, and never the same for two contexts that are alive. */
uintptr_t lapse_context_self(void);

#endif
