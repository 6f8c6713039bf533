/* What Lapse keeps of a span's or an event's call site. */
#ifndef LAPSE_ANNOTATE_SPAN_SITE_H
#define LAPSE_ANNOTATE_SPAN_SITE_H

#include "runtime/annotate/color.h"
#include "runtime/annotate/forward.h"

#include <lapse/span_site.h>

/* Lasts as long as the process, whatever becomes of the site's library. */
struct lapse_known_site {
    lapse_label label;
    uint32_t line;
    uint32_t level;
    struct lapse_domain *domain;
    const char *file;
    /* The first that the site used. Most sites only ever use one, and so need no search. */
    const struct lapse_named_color *color;
    struct lapse_category *category;
};

/* Reads LAPSE_FILTER. Call it once, before any site decides. */
void lapse_span_filter_resolve(void);

/* The gate bits of the listeners that want the site, and are on. The recorder counts as on whenever another is, since
 * it may start during a span's life. `*known` is set unless that is 0. */
static inline uint32_t lapse_site_listeners(const struct lapse_span_site *site, struct lapse_known_site **known)
{
    /* Acquire, paired with the release in lapse_span_site_decide(): an accepted site is known, and its layers ready. */
    uint32_t accepted = __atomic_load_n(&site->accepted, __ATOMIC_ACQUIRE);
    *known = __atomic_load_n(&site->known, __ATOMIC_RELAXED);
    return accepted & (__atomic_load_n(&lapse_gate, __ATOMIC_RELAXED) | LAPSE_GATE_RECORD);
}

#endif
