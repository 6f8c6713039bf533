/* Turns the records of deferred events into the events that native/deferred/collect.h describes. */
#ifndef LAPSE_READ_NATIVE_JOIN_DEFERRED_H
#define LAPSE_READ_NATIVE_JOIN_DEFERRED_H

#include "tool/read/native/join/emitter.h"

/* One whose times are beyond any real ones, or that no block's header announced, is counted as dropped. */
void emit_deferred(struct emitter *emitter, const struct lapse_record *record);

#endif
