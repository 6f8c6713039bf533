/* What the environment says to record: the domains, the names, and the capture range. run/run.h gives the syntax.
 * That never changes, but the names that a recording's options leave out may. */
#ifndef LAPSE_RECORD_NAMES_SELECTION_H
#define LAPSE_RECORD_NAMES_SELECTION_H

#include "runtime/record/names/patterns.h"

#include <stdint.h>

/* The bits that the selection adds to a label's id. */
#define LAPSE_LABEL_EXCLUDED (1U << 30)
#define LAPSE_LABEL_CAPTURES (1U << 29) /* a scope or range with this label is the capture range */
/* The options of the time left it out when it was made. Its definition says whether the present ones do. */
#define LAPSE_LABEL_OPTED_OUT (1U << 28)

/* Only the first call does anything. It needs the lock, and comes before the others. */
void lapse_selection_read(void);

bool lapse_selection_has_capture_range(void);

/* The names that the environment leaves out, or NULL. */
const struct lapse_patterns *lapse_selection_excluded_names(void);

/* Those of the first two bits that apply to that name in that domain. */
uint32_t lapse_selection_bits(const char *domain, const char *name, size_t name_bytes);

/* Whether any name in that domain is recorded, or may be the capture range. */
bool lapse_selection_needs_domain(const char *domain);

#endif
