/* The fields that become an event's colour and category. */
#ifndef LAPSE_ANNOTATE_SPAN_STYLE_H
#define LAPSE_ANNOTATE_SPAN_STYLE_H

#include "runtime/annotate/span/site.h"

bool lapse_style_take_slow(struct lapse_annotation *annotation, struct lapse_span_metadata *site,
                           const struct lapse_field *field);

/* If the field is a valid `color` or `category`, sets that in `annotation` and returns true. */
static inline bool lapse_style_take(struct lapse_annotation *annotation, struct lapse_span_metadata *site,
                                    const struct lapse_field *field)
{
    return field->key && field->key[0] == 'c' && lapse_style_take_slow(annotation, site, field);
}

#endif
