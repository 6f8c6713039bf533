/* Marks, pushes and pops with a plain message, and the calling thread's name. */
#include "runtime/annotate/gate.h"
#include "runtime/record/shortcuts.h"
#include "runtime/support/scratch.h"

#include <lapse/lapse.h>

static inline struct lapse_annotation annotate(struct lapse_domain *domain, const char *message)
{
    return (struct lapse_annotation){
        .event = { .label = lapse_domain_unnamed(domain), .name = message, .name_bytes = lapse_text_bytes(message) },
        .domain = domain,
    };
}

void lapse_emit_mark(lapse_domain *domain, const char *message)
{
    uint32_t listeners = lapse_listeners();
    struct lapse_annotation annotation = annotate(lapse_domain_use(domain), message);
    lapse_record_mark(&annotation.event);
    if (LAPSE_FORWARDS(listeners))
        lapse_forward_mark(&annotation);
}

void lapse_emit_mark_wide(lapse_domain *domain, const wchar_t *message)
{
    LAPSE_SCRATCH(scratch);
    lapse_emit_mark(domain, lapse_scratch_narrow(&scratch, message));
}

/* The tool is called before the recorder on a push, and after it on a pop, so that its time is not recorded. */
LAPSE_NOINLINE static void push_slow(lapse_domain *handle, const char *message)
{
    uint32_t listeners = lapse_listeners();
    struct lapse_domain *domain = lapse_domain_use(handle);
    if (LAPSE_FORWARDS(listeners)) {
        struct lapse_annotation annotation = annotate(domain, message);
        lapse_forward_push(&annotation);
    }
    if (listeners & LAPSE_GATE_PAUSED)
        lapse_record_push_event(domain->id, NULL);
    else
        lapse_record_push_named(domain->id, lapse_domain_unnamed(domain), message ? message : "",
                                lapse_text_bytes(message));
}

void lapse_emit_push(lapse_domain *handle, const char *message)
{
    struct lapse_domain *domain = lapse_domain_or_global(handle);
    lapse_label unnamed = __atomic_load_n(&domain->unnamed, __ATOMIC_ACQUIRE);
    uint32_t slow_bits = lapse_gate_peek() & (LAPSE_GATE_FORWARD | LAPSE_GATE_PAUSED | LAPSE_GATE_UNRESOLVED);
    if (__STDC_HOSTED__ && LAPSE_LIKELY(!slow_bits && unnamed && message && !lapse_domain_is_destroyed(domain)))
        record_push_string(domain->id, unnamed, message);
    else
        push_slow(handle, message);
}

void lapse_emit_push_wide(lapse_domain *domain, const wchar_t *message)
{
    LAPSE_SCRATCH(scratch);
    lapse_emit_push(domain, lapse_scratch_narrow(&scratch, message));
}

LAPSE_NOINLINE static void pop_slow(lapse_domain *handle)
{
    uint32_t listeners = lapse_listeners();
    struct lapse_domain *domain = lapse_domain_use(handle);
    lapse_record_pop(domain->id);
    if (LAPSE_FORWARDS(listeners))
        lapse_forward_pop(domain);
}

void lapse_emit_pop(lapse_domain *domain)
{
    uint32_t slow_bits = lapse_gate_peek() & (LAPSE_GATE_FORWARD | LAPSE_GATE_UNRESOLVED);
    if (LAPSE_UNLIKELY(slow_bits || (domain && lapse_domain_is_destroyed(domain))))
        pop_slow(domain);
    else
        record_pop(domain ? domain->id : 0);
}

void lapse_thread_name_by_id(uint32_t kernel_id, const char *name)
{
    uint32_t listeners = lapse_listeners();
    if (!name)
        name = "";
    lapse_record_thread_name(kernel_id, name, lapse_text_bytes(name));
    if (LAPSE_FORWARDS(listeners))
        lapse_forward_thread_name(kernel_id, name);
}

void lapse_thread_name_by_id_wide(uint32_t kernel_id, const wchar_t *name)
{
    LAPSE_SCRATCH(scratch);
    lapse_thread_name_by_id(kernel_id, lapse_scratch_narrow(&scratch, name));
}

void lapse_thread_name(const char *name)
{
    lapse_thread_name_by_id(0, name);
}

void lapse_thread_name_wide(const wchar_t *name)
{
    lapse_thread_name_by_id_wide(0, name);
}
