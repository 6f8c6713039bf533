/* What Lapse keeps of a span's or an event's call site, and the fields that give it a colour and category. */
#ifndef LAPSE_ANNOTATE_SPAN_SITE_H
#define LAPSE_ANNOTATE_SPAN_SITE_H

#include "runtime/annotate/color.h"
#include "runtime/annotate/gate.h"

#include <lapse/span_site.h>

/* Lasts as long as the process, whatever becomes of the site's library. */
struct lapse_span_metadata {
    lapse_label label;
    uint32_t line;
    uint32_t level;
    struct lapse_domain *domain;
    const char *file;
    /* Caches of the first colour and category that the site used. Most sites use only one, and so need no search. */
    const struct lapse_named_color *color;
    struct lapse_category *category;
};

/* The gate bits of the listeners that want the site, and are on. The recorder counts as on whenever another is, since
 * it may start during a span's life. `*metadata` is set unless that is 0. */
static inline uint32_t lapse_site_listeners(const struct lapse_span_site *site, struct lapse_span_metadata **metadata)
{
    /* Acquire, paired with the release in lapse_span_site_decide(): an accepted site has its metadata, and its layers
     * are ready. */
    uint32_t accepted = __atomic_load_n(&site->accepted, __ATOMIC_ACQUIRE);
    *metadata = __atomic_load_n(&site->known, __ATOMIC_RELAXED);
    return accepted & (lapse_gate_peek() | LAPSE_GATE_RECORD);
}

bool lapse_style_take_slow(struct lapse_annotation *annotation, struct lapse_span_metadata *site,
                           const struct lapse_field *field);

/* If the field is a valid `color` or `category`, sets that in `annotation` and returns true. */
static inline bool lapse_style_take(struct lapse_annotation *annotation, struct lapse_span_metadata *site,
                                    const struct lapse_field *field)
{
    return field->key && field->key[0] == 'c' && lapse_style_take_slow(annotation, site, field);
}

#endif
