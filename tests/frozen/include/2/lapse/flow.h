/* Flows: one piece of work, followed across threads and processes. docs/flows.md is the manual.
 *
 * Any thread may make these calls. They cannot fail, copy their strings and keep errno. With nobody listening each
 * costs one load and a branch, and the macro evaluates no attribute. */
#ifndef LAPSE_FLOW_H
#define LAPSE_FLOW_H

#include <lapse/attributes.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A number to carry along with the work: it means the same in every thread and process. 0 is no flow, which is what
 * starts while nobody listens, and its steps and end do nothing. */
typedef uint64_t lapse_flow;

/* The exported twins of the inline functions below. Each is safe to call while nobody listens. */
LAPSE_EVENT_API lapse_flow lapse_emit_flow_start_with(lapse_domain *domain, const struct lapse_attributes *attributes);
LAPSE_EVENT_API void lapse_emit_flow_step(lapse_flow flow);
LAPSE_EVENT_API void lapse_emit_flow_end(lapse_flow flow);

/* The rest is what LAPSE_ATTRIBUTES() takes. */
#define LAPSE_FLOW_START(domain, ...) \
    (lapse_is_listening() ? lapse_emit_flow_start_with(domain, LAPSE_ATTRIBUTES_AT_(__VA_ARGS__)) : 0U)

static inline lapse_flow lapse_flow_start(lapse_domain *domain, const char *name)
{
    return LAPSE_FLOW_START(domain, .message = name);
}

static inline lapse_flow lapse_flow_start_wide(lapse_domain *domain, const wchar_t *name)
{
    return LAPSE_FLOW_START(domain, .wide_message = name);
}

static inline lapse_flow lapse_flow_start_with(lapse_domain *domain, const struct lapse_attributes *attributes)
{
    return lapse_is_listening() ? lapse_emit_flow_start_with(domain, attributes) : 0U;
}

/* Says that the work has reached the calling thread's present scope. */
static inline void lapse_flow_step(lapse_flow flow)
{
    if (flow && lapse_is_listening())
        lapse_emit_flow_step(flow);
}

/* A flow that began while recording gets its end even in a pause. */
static inline void lapse_flow_end(lapse_flow flow)
{
    if (flow && lapse_gate_has(LAPSE_GATE_RECORD | LAPSE_GATE_FORWARD | LAPSE_GATE_PAUSED))
        lapse_emit_flow_end(flow);
}

#ifdef __cplusplus
}
#endif

#endif
