/* The page's lists of processes and threads, by the model's own ids, as far as an allowance goes. */
#ifndef LAPSE_OUTPUT_PAGE_PLACES_H
#define LAPSE_OUTPUT_PAGE_PLACES_H

#include "tool/read/model.h"

/* Appends the members "processes" and "threads", each followed by a comma. Returns how many threads are listed. */
uint32_t append_places(GString *out, const struct model *model, size_t allowance_bytes);

#endif
