/* Marks, pushes and process ranges that carry attributes. */
#include "runtime/annotate/model/attributes.h"
#include "runtime/support/handle.h"

#include <lapse/lapse.h>

/* A range that is only recorded is the recorder's id. One that is forwarded is a handle to both ids, with this bit. */
#define IS_HANDLE (UINT64_C(1) << 63)

void lapse_emit_mark_with(lapse_domain *domain, const struct lapse_attributes *attributes)
{
    uint32_t listeners = lapse_listeners();
    LAPSE_ANNOTATION(annotation, domain, attributes);
    lapse_record_mark(&annotation.event);
    if (LAPSE_FORWARDS(listeners))
        lapse_forward_mark(&annotation);
}

/* Whether the recorder alone is listening, and can take the attributes as they are. */
static inline bool is_simple(const struct lapse_domain *domain, const struct lapse_attributes *attributes)
{
    uint32_t others = LAPSE_GATE_FORWARD | LAPSE_GATE_PAUSED | LAPSE_GATE_UNRESOLVED;
    return !(lapse_gate_peek() & others) && lapse_attributes_are_ready(domain, attributes);
}

/* The same, with a registered string and no string for a payload, so that all fits in registers. */
static inline bool is_styled(const struct lapse_domain *domain, const struct lapse_attributes *attributes)
{
    return LAPSE_LIKELY(domain && is_simple(domain, attributes) && attributes->string &&
                        attributes->payload.type < LAPSE_TYPE_STRING);
}

static inline struct lapse_style style_of(const struct lapse_attributes *attributes)
{
    return (struct lapse_style){ attributes->category ? attributes->category->number : 0, attributes->color };
}

/* Copied by member: the caller has just stored `type` by itself, and a wider load would miss store forwarding. */
static inline struct lapse_value number_of(const struct lapse_attributes *attributes)
{
    return (struct lapse_value){ .type = attributes->payload.type, .as = attributes->payload.as };
}

LAPSE_NOINLINE static void push_slow(lapse_domain *domain, const struct lapse_attributes *attributes)
{
    uint32_t listeners = lapse_listeners();
    LAPSE_ANNOTATION(annotation, domain, attributes);
    if (LAPSE_FORWARDS(listeners))
        lapse_forward_push(&annotation);
    lapse_record_push_event(annotation.domain->id, listeners & LAPSE_GATE_PAUSED ? NULL : &annotation.event);
}

LAPSE_NOINLINE static void push_event(lapse_domain *handle, const struct lapse_attributes *attributes)
{
    struct lapse_domain *domain = lapse_domain_or_global(handle);
    if (!is_simple(domain, attributes)) {
        push_slow(handle, attributes);
        return;
    }
    struct lapse_event event = lapse_attributes_event(domain, attributes);
    if (event.category || event.has_color || event.payload.type)
        lapse_record_push_event(domain->id, &event);
    else if (event.name)
        lapse_record_push_named(domain->id, event.label, event.name, event.name_bytes);
    else
        lapse_record_push(domain->id, event.label);
}

void lapse_emit_push_with(lapse_domain *domain, const struct lapse_attributes *attributes)
{
    if (__STDC_HOSTED__ && is_styled(domain, attributes))
        lapse_record_push_styled(domain->id, attributes->string->label, style_of(attributes), number_of(attributes));
    else
        push_event(domain, attributes);
}

LAPSE_NOINLINE static uint64_t start_slow(lapse_domain *domain, const struct lapse_attributes *attributes)
{
    uint32_t listeners = lapse_listeners();
    LAPSE_ANNOTATION(annotation, domain, attributes);
    if (!LAPSE_FORWARDS(listeners))
        return listeners & LAPSE_GATE_RECORD ? lapse_record_range_start(&annotation.event) : 0;

    struct lapse_handle_target range = { .kind = LAPSE_HANDLE_RANGE,
                                         .domain = annotation.domain,
                                         .tool = lapse_forward_range_start(&annotation) };
    if (listeners & LAPSE_GATE_RECORD)
        range.id = lapse_record_range_start(&annotation.event);
    uint64_t handle = lapse_handle_open(&range);
    return handle ? handle | IS_HANDLE : range.id;
}

LAPSE_NOINLINE static lapse_range start_event(lapse_domain *handle, const struct lapse_attributes *attributes)
{
    struct lapse_domain *domain = lapse_domain_or_global(handle);
    if (!is_simple(domain, attributes) || !lapse_is_listening())
        return (lapse_range){ start_slow(handle, attributes) };
    struct lapse_event event = lapse_attributes_event(domain, attributes);
    return (lapse_range){ lapse_record_range_start(&event) };
}

lapse_range lapse_emit_range_start_with(lapse_domain *domain, const struct lapse_attributes *attributes)
{
    if (__STDC_HOSTED__ && is_styled(domain, attributes) && lapse_gate_peek() & LAPSE_GATE_RECORD)
        return (lapse_range){ lapse_record_range_start_styled(attributes->string->label, style_of(attributes),
                                                              number_of(attributes)) };
    return start_event(domain, attributes);
}

LAPSE_NOINLINE static void end_forwarded(uint64_t handle)
{
    struct lapse_handle_target range;
    if (!lapse_handle_close(handle, LAPSE_HANDLE_RANGE, &range)) {
        lapse_record_mistake(LAPSE_MISTAKE_UNKNOWN_RANGE);
        return;
    }
    if (range.id)
        lapse_record_range_end(range.id);
    if (LAPSE_FORWARDS(lapse_listeners()))
        lapse_forward_range_end(range.domain, range.tool, NULL, 0);
}

void lapse_emit_range_end(lapse_range range)
{
    if (range.id & IS_HANDLE)
        end_forwarded(range.id & ~IS_HANDLE);
    else if (range.id)
        lapse_record_range_end(range.id);
}

int lapse_try_mark(lapse_domain *domain, const struct lapse_attributes *attributes)
{
    int error = lapse_attributes_check(domain, attributes);
    if (!error)
        lapse_mark_with(domain, attributes);
    return error;
}

int lapse_try_push(lapse_domain *domain, const struct lapse_attributes *attributes)
{
    int error = lapse_attributes_check(domain, attributes);
    if (!error)
        lapse_push_with(domain, attributes);
    return error;
}

int lapse_try_range_start(lapse_domain *domain, const struct lapse_attributes *attributes, lapse_range *range)
{
    int error = lapse_attributes_check(domain, attributes);
    *range = error ? (lapse_range){ 0 } : lapse_range_start_with(domain, attributes);
    return error;
}
