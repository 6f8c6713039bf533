#include "runtime/annotate/model/attributes.h"

#define COVERS(size, member) \
    ((size) >= offsetof(struct lapse_attributes, member) + sizeof((struct lapse_attributes *)0)->member)

/* Copies the members that lie wholly inside the caller's struct, which may be shorter or longer than ours. */
static uint32_t copy_covered(struct lapse_attributes *copy, const struct lapse_attributes *attributes)
{
    *copy = (struct lapse_attributes){ 0 };
    if (!attributes)
        return 0;
    size_t size = attributes->size;
    if (!size || size >= sizeof *copy) {
        *copy = *attributes;
        return 0;
    }
    copy->message = COVERS(size, message) ? attributes->message : NULL;
    copy->wide_message = COVERS(size, wide_message) ? attributes->wide_message : NULL;
    copy->string = COVERS(size, string) ? attributes->string : NULL;
    copy->category = COVERS(size, category) ? attributes->category : NULL;
    copy->color = COVERS(size, color) ? attributes->color : 0;
    return 1U << LAPSE_MISTAKE_BAD_ATTRIBUTE;
}

static uint32_t remove_mistakes(struct lapse_attributes *attributes, const struct lapse_domain *domain)
{
    uint32_t mistakes = lapse_domain_is_destroyed(domain) ? 1U << LAPSE_MISTAKE_BAD_HANDLE : 0;
    if (attributes->string && attributes->string->domain != domain) {
        attributes->string = NULL;
        mistakes |= 1U << LAPSE_MISTAKE_FOREIGN_STRING;
    }
    if (attributes->category && attributes->category->domain != domain) {
        attributes->category = NULL;
        mistakes |= 1U << LAPSE_MISTAKE_FOREIGN_CATEGORY;
    }
    if (attributes->payload.type > LAPSE_TYPE_STRING) {
        attributes->payload.type = LAPSE_TYPE_NONE;
        mistakes |= 1U << LAPSE_MISTAKE_BAD_ATTRIBUTE;
    }
    return mistakes;
}

void lapse_attributes_read(struct lapse_annotation *annotation, lapse_domain *handle,
                           const struct lapse_attributes *attributes, struct lapse_scratch *scratch)
{
    struct lapse_domain *domain = lapse_domain_or_global(handle);
    struct lapse_attributes valid;
    uint32_t mistakes = copy_covered(&valid, attributes);
    for (mistakes |= remove_mistakes(&valid, domain); mistakes; mistakes &= mistakes - 1)
        lapse_record_mistake((enum lapse_mistake)__builtin_ctz(mistakes));
    if (valid.wide_message && !valid.string)
        valid.message = lapse_scratch_narrow(scratch, valid.wide_message);
    /* The casts drop `const` because the forwarder caches the tool's handles in the string and the category. */
    *annotation = (struct lapse_annotation){ .event = lapse_attributes_event(domain, &valid),
                                             .domain = domain,
                                             .string = (struct lapse_string *)valid.string,
                                             .category = (struct lapse_category *)valid.category };
}

int lapse_attributes_check(lapse_domain *domain, const struct lapse_attributes *attributes)
{
    struct lapse_attributes valid;
    uint32_t mistakes = copy_covered(&valid, attributes);
    mistakes |= remove_mistakes(&valid, lapse_domain_or_global(domain));
    if (mistakes & 1U << LAPSE_MISTAKE_BAD_HANDLE)
        return LAPSE_ERROR_BAD_HANDLE;
    if (mistakes & 1U << LAPSE_MISTAKE_FOREIGN_STRING)
        return domain ? LAPSE_ERROR_FOREIGN_STRING : LAPSE_ERROR_STRING_IN_GLOBAL_DOMAIN;
    if (mistakes & 1U << LAPSE_MISTAKE_FOREIGN_CATEGORY)
        return LAPSE_ERROR_FOREIGN_CATEGORY;
    return mistakes ? LAPSE_ERROR_BAD_ATTRIBUTE : 0;
}
