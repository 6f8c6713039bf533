/* Which events --where and --longer-than have chosen: a bit for each, by its number in a pass over the whole trace.
 *
 * A call's length and last fields are known only at its end, but the walk must know at its begin whether to show it and
 * what is inside it. So one pass writes these, and the later ones read them. One page of bits is in memory, and the
 * rest in a temporary file. */
#ifndef LAPSE_ANALYZE_FILTERS_VERDICTS_H
#define LAPSE_ANALYZE_FILTERS_VERDICTS_H

#include "tool/read/failure.h"

struct verdicts;

struct verdicts *verdicts_new(void);
void verdicts_free(struct verdicts *verdicts);

/* Chooses the event `serial`, in a pass that has reached the event `current`. */
void verdicts_choose(struct verdicts *verdicts, uint64_t serial, uint64_t current);

/* It is fast while `serial` rises. */
bool verdicts_has_chosen(struct verdicts *verdicts, uint64_t serial);

/* Returns false with `error` set if the file has failed, so that those two have gone wrong. */
bool verdicts_check(const struct verdicts *verdicts, GError **error);

#endif
