/* Attributes that outlive their batch. A copy never changes, and counts its references. NULL means none throughout. */
#ifndef LAPSE_READ_ATTRIBUTES_H
#define LAPSE_READ_ATTRIBUTES_H

#include "tool/read/event.h"

const struct attributes *attributes_copy(const struct attributes *attributes);

/* Another reference to a copy. The walk's instances and span lives hold copies; a mark's attributes are not one. */
const struct attributes *attributes_share(const struct attributes *copy);
void attributes_release(const struct attributes *copy);

/* Replaces `*copy` with one that has `more` as well. A repeated key replaces its field if `last_wins`, and is otherwise
 * added. Returns false if fields past LAPSE_MAX_FIELDS had to be left out. */
bool attributes_amend(const struct attributes **copy, const struct attributes *more, bool last_wins);

#endif
