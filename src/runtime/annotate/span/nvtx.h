/* The NVTX layer. A target is a domain, an event is a mark, and each turn of a span is a range of its own. */
#ifndef LAPSE_ANNOTATE_SPAN_NVTX_H
#define LAPSE_ANNOTATE_SPAN_NVTX_H

#include "runtime/annotate/span/field_set.h"
#include "runtime/annotate/span/site.h"

#include <stdatomic.h>

/* What a span's next turn will carry. All zero is a span with no fields. */
struct lapse_nvtx_span {
    atomic_uint lock; /* only threads that use this span at the same moment meet here */
    struct lapse_annotation style;
    struct lapse_field_set other_fields;
};

void lapse_nvtx_record(struct lapse_nvtx_span *span, struct lapse_span_metadata *site, const struct lapse_field *fields,
                       size_t count);
struct lapse_tool_handle lapse_nvtx_enter(struct lapse_nvtx_span *span, const struct lapse_span_metadata *site);
void lapse_nvtx_exit(struct lapse_nvtx_span *span, const struct lapse_span_metadata *site,
                     struct lapse_tool_handle turn);
void lapse_nvtx_close(struct lapse_nvtx_span *span);
void lapse_nvtx_event(struct lapse_span_metadata *site, const struct lapse_field *fields, size_t count);

#endif
