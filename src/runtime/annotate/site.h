/* What the entry points behind <lapse/trace.h> share: a site's label, and who is listening. */
#ifndef LAPSE_ANNOTATE_SITE_H
#define LAPSE_ANNOTATE_SITE_H

#include "runtime/record/events.h"

#include <lapse/site.h>

/* On a token: the scope was pushed to an NVTX tool, so its end pops it. */
#define LAPSE_TOKEN_FORWARDED (UINT64_C(1) << 63)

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
    return __builtin_expect(label != 0, 1) ? label : lapse_site_register(site);
}

/* The label if it is cached, or else 0. The small tiers put size before speed: they register it here, and have no
 * detours. */
static inline lapse_label quick_label(struct lapse_site *site)
{
    return __STDC_HOSTED__ ? site_cached_label(site) : site_label(site);
}

/* Whether an event with this quick label concerns the recorder alone, which checks for itself that it is on. */
static inline bool goes_straight_to_recorder(lapse_label label)
{
    uint32_t detours = LAPSE_GATE_FORWARD | LAPSE_GATE_UNRESOLVED;
    return !__STDC_HOSTED__ ||
           __builtin_expect(label && !(__atomic_load_n(&lapse_gate, __ATOMIC_RELAXED) & detours), 1);
}

/* A macro, so that the small tiers lose the calls that it guards even when they are not optimised. */
#define is_forwarding() (__STDC_HOSTED__ && lapse_gate_has(LAPSE_GATE_FORWARD))

#endif
