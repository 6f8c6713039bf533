/* Checks a caller's attributes, which may be NULL, and turns them into what the recorder and the forwarder take. */
#ifndef LAPSE_ANNOTATE_MODEL_ATTRIBUTES_H
#define LAPSE_ANNOTATE_MODEL_ATTRIBUTES_H

#include "runtime/annotate/gate.h"
#include "runtime/support/scratch.h"

/* For plain calls: fills `annotation` with all that is valid, and counts each mistake. A wide message is converted
 * into `scratch`. */
void lapse_attributes_read(struct lapse_annotation *annotation, lapse_domain *domain,
                           const struct lapse_attributes *attributes, struct lapse_scratch *scratch);

/* Declares `name` as the result of that, valid until the enclosing braces end. */
#define LAPSE_ANNOTATION(name, domain, attributes) \
    LAPSE_SCRATCH(scratch);                        \
    struct lapse_annotation name;                  \
    lapse_attributes_read(&(name), domain, attributes, &scratch)

/* For checked calls: returns 0, or the `enum lapse_error` of the first mistake. */
int lapse_attributes_check(lapse_domain *domain, const struct lapse_attributes *attributes);

/* lapse_category_register() for a name that need not be terminated, and without forwarding. */
struct lapse_category *lapse_domain_category(struct lapse_domain *domain, const char *name, size_t name_bytes);

/* Whether the attributes are valid and need no converting, which is the common case. */
static inline bool lapse_attributes_are_ready(const struct lapse_domain *domain,
                                              const struct lapse_attributes *attributes)
{
    return attributes && (attributes->size >= sizeof *attributes || !attributes->size) && !attributes->wide_message &&
           (!attributes->string || attributes->string->domain == domain) &&
           (!attributes->category || attributes->category->domain == domain) &&
           attributes->payload.type <= LAPSE_TYPE_STRING && !lapse_domain_is_destroyed(domain);
}

static inline struct lapse_event lapse_attributes_event(struct lapse_domain *domain,
                                                        const struct lapse_attributes *ready)
{
    const char *name = ready->string ? NULL : ready->message;
    size_t name_bytes = lapse_text_bytes(name);
    lapse_label label = ready->string ? ready->string->label : lapse_domain_unnamed(domain);
    uint32_t type = ready->payload.type;
    return (struct lapse_event){
        .label = label,
        .category = ready->category ? ready->category->number : 0,
        .name = name,
        .name_bytes = name_bytes,
        .color = ready->color,
        .has_color = ready->color != 0,
        /* By member: the caller has just stored `type` by itself, and a wider load would miss store forwarding. */
        .payload = { type, type == LAPSE_TYPE_STRING ? ready->payload.string_bytes : 0, ready->payload.as },
    };
}

#endif
