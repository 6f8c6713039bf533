/* What the entry points that take a run-time name share. */
#ifndef LAPSE_ANNOTATE_MACROS_NAMED_H
#define LAPSE_ANNOTATE_MACROS_NAMED_H

#include "runtime/annotate/macros/site.h"

static inline struct lapse_event named_event(struct lapse_site *site, uint32_t category, struct lapse_text name)
{
    return (struct lapse_event){
        .label = site_label(site), .category = category, .name = name.data, .name_bytes = name.bytes
    };
}

/* A disabled recording still needs begins and ends, to give what began before the pause its true end. */
static inline bool is_matching_keys(void)
{
    return lapse_gate_has(LAPSE_GATE_RECORD | LAPSE_GATE_FORWARD | LAPSE_GATE_PAUSED);
}

/* Ends the innermost scope of that key from lapse_scope_begin_at(), at the given time or with NULL at the present one.
 * Returns false if there is none. Only the hosted tier has it. */
bool lapse_timed_scope_end(const char *key, const uint64_t *time_ns);

#endif
