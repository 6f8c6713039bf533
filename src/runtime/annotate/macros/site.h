/* What the entry points behind <lapse/trace.h> share: a site's label, and who is listening. */
#ifndef LAPSE_ANNOTATE_MACROS_SITE_H
#define LAPSE_ANNOTATE_MACROS_SITE_H

#include "runtime/annotate/gate.h"

#include <lapse/site.h>

/* On a token: the scope was pushed to an NVTX tool, so its end pops it. */
#define LAPSE_TOKEN_FORWARDED (UINT64_C(1) << 62)

lapse_label lapse_site_make_label(const struct lapse_site *site);

/* Names the site, and caches its label there. */
lapse_label lapse_site_register(struct lapse_site *site);

/* Acquire, paired with the release in lapse_site_register(): whoever sees a label sees its definition. */
static inline lapse_label site_cached_label(const struct lapse_site *site)
{
    return __atomic_load_n(&site->label, __ATOMIC_ACQUIRE);
}

static inline lapse_label site_label(struct lapse_site *site)
{
    lapse_label label = site_cached_label(site);
    return LAPSE_LIKELY(label != 0) ? label : lapse_site_register(site);
}

/* The label if it is cached, or else 0. The small tiers put size before speed: they register it here, and have no
 * slow path. */
static inline lapse_label site_fast_label(struct lapse_site *site)
{
    return __STDC_HOSTED__ ? site_cached_label(site) : site_label(site);
}

/* Whether an event can take the fast path: its site has a label, and no NVTX tool is attached or may be. The recorder
 * checks for itself that it is on. */
static inline bool is_fast_path(lapse_label label)
{
    uint32_t slow_bits = LAPSE_GATE_FORWARD | LAPSE_GATE_UNRESOLVED;
    return !__STDC_HOSTED__ || LAPSE_LIKELY(label && !(lapse_gate_peek() & slow_bits));
}

/* A macro, so that the small tiers lose the calls that it guards even when they are not optimised. */
#define is_forwarding() (__STDC_HOSTED__ && lapse_gate_has(LAPSE_GATE_FORWARD))

/* Begins a scope for the recording and for any NVTX tool, and returns its token. */
static inline uint64_t site_begin_event(const struct lapse_event *event, struct lapse_scope_home home)
{
    if (!is_forwarding())
        return lapse_record_scope_begin_event(event, home);
    lapse_forward_scope_begin(event);
    return lapse_record_scope_begin_event(event, home) | LAPSE_TOKEN_FORWARDED;
}

#endif
