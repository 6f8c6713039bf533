/* Pairs the deferred events that are half of a scope or a range, in the order in which they were told.
 * A pop ends the latest push of its thread and domain. An end ends the latest start of its process, domain and id. */
#ifndef LAPSE_READ_NATIVE_DEFERRED_HALVES_H
#define LAPSE_READ_NATIVE_DEFERRED_HALVES_H

#include "tool/read/event.h"

/* Those that find no other half are counted in `problems`, by halves_free() if they began. */
struct halves *halves_new(const struct model *model, uint64_t *problems);
void halves_free(struct halves *halves);

/* Returns true if `event` has ended something, and makes it the whole of that. Its attributes then last until the next
 * call. A name or colour on the end replaces the first. */
bool halves_pair(struct halves *halves, struct event *event);

#endif
