/* The last stage of reading a native trace, which puts deferred events where they happened.
 *
 *     join → collect.c → sorter.c        once, at the first read
 *     join ─────────────→ merge.c        in every pass
 *
 * They leave as ordinary begins, ends, marks and counter changes, so nothing later tells them from live ones. */
#ifndef LAPSE_READ_NATIVE_DEFERRED_MERGE_H
#define LAPSE_READ_NATIVE_DEFERRED_MERGE_H

#include "tool/read/native/catalog/catalog.h"
#include "tool/read/source.h"

/* Takes over `join`, and returns just that if the catalog has no deferred event. If one precedes the start of the
 * trace, the first read moves the start back to it. */
struct source *merge_deferred(struct source *join, struct catalog *catalog);

/* Makes the trace start that much earlier, so that every time of the native inputs is that much later. */
void move_start_back(struct catalog *catalog, int64_t shift_ns);

#endif
