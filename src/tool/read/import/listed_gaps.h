/* The gaps that one of Lapse's exports lists: see DIALECT_GAP. */
#ifndef LAPSE_READ_IMPORT_LISTED_GAPS_H
#define LAPSE_READ_IMPORT_LISTED_GAPS_H

#include "tool/read/import/import.h"

/* Keeps the gap that the pending fields describe. `task` is a thread or a process. */
void listed_gaps_read(struct import *import, struct imported_task *task);

/* Adds them to the model, once the import's first event is known to get the time `start_ns`. */
void listed_gaps_publish(struct import *import, int64_t start_ns);

#endif
