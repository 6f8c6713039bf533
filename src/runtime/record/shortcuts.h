/* Quicker ways to some calls of record/events.h, which only the hosted recorder has. The same rules hold for them. */
#ifndef LAPSE_RECORD_SHORTCUTS_H
#define LAPSE_RECORD_SHORTCUTS_H

#include "runtime/record/events.h"

/* Whether a label is *short*: it fits a short record, and the recording has no rule about it. That never changes, so a
 * call site need ask only once. */
LAPSE_INLINE bool label_is_short(lapse_label label)
{
    return label - 1 < LAPSE_SHORT_LABELS - 1;
}

/* lapse_record_scope_begin() for a short label, and a home that has an anchor. */
uint64_t lapse_record_scope_begin_anchored(lapse_label label, struct lapse_scope_home home);

/* lapse_record_push_named() for a terminated name, which it seldom needs to measure. */
int lapse_record_push_string(uint32_t domain, lapse_label site, const char *name);

#endif
