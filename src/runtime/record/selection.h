/* What the environment says to record: the domains, and the capture range. record/folder.h gives the syntax. */
#ifndef LAPSE_RECORD_SELECTION_H
#define LAPSE_RECORD_SELECTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Only the first call does anything. It needs the lock, and comes before the others. */
void lapse_selection_read(void);

bool lapse_selection_has_capture_range(void);

/* LAPSE_LABEL_EXCLUDED and LAPSE_LABEL_TRIGGER, as they apply to that name in that domain. */
uint32_t lapse_selection_bits(const char *domain, const char *name, size_t name_bytes);

#endif
