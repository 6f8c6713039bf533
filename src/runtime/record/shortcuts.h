/* Inline forms of the commonest calls of record/events.h, for which the same rules hold. The small tiers put size
 * before speed, and make the calls. */
#ifndef LAPSE_RECORD_SHORTCUTS_H
#define LAPSE_RECORD_SHORTCUTS_H

#include "runtime/record/events.h"

#if __STDC_HOSTED__
#include "runtime/record/events/counters.h"
#include "runtime/record/events/scopes.h"
#else
#define record_push_string(domain, site, name) lapse_record_push_named(domain, site, name, lapse_text_bytes(name))
#define record_pop lapse_record_pop
#endif

#endif
