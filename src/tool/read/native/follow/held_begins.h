/* Follows the begins that a lane's writer holds past its block's length (format/held.h), so that a hang is seen under
 * --min-duration too. They are followed like any others, but their bytes are kept. A later copy that has the same bytes
 * shows that a call is still there, since another begin in its place would have another time. */
#ifndef LAPSE_READ_NATIVE_FOLLOW_HELD_BEGINS_H
#define LAPSE_READ_NATIVE_FOLLOW_HELD_BEGINS_H

#include "tool/read/native/follow/calls.h"

/* Those that have been followed, and were not yet permanent. */
struct held_begins {
    GByteArray *bytes;
    GArray *begins;
};

void held_begins_init(struct held_begins *held);
void held_begins_clear(struct held_begins *held);

/* `in` is at the place of the first of them, with the time before it. The writer has committed `committed_bytes` from
 * there. This passes over those that are still there, and takes the others back. It forgets those that are committed,
 * and gives the time of the last of them as `*committed_ticks`. */
void held_begins_check(struct held_begins *held, struct call_tracker *calls, struct lapse_cursor *in,
                       size_t committed_bytes, uint64_t *committed_ticks);

/* Follows and keeps the rest of `in`, which the writer holds. */
void held_begins_add(struct held_begins *held, struct call_tracker *calls, struct lapse_cursor in);

/* For a lane that moves to another block. Their calls stay open. */
void held_begins_forget(struct held_begins *held);

#endif
