/* The entry points of <lapse/flow.h>.
 *
 * NVTX has no flows, and its ranges can't end in another process. So a tool gets each point as a mark whose payload is
 * the flow's id. Only the start knows the flow's name and domain. */
#include "runtime/annotate/model/attributes.h"

#include <lapse/flow.h>

/* A flow whose start the tool saw and the recorder did not has an id of this pattern, so that the recorder is spared
 * its other points. The recorder's own ids are odd, and so never match. */
#define TOOL_ONLY_MASK UINT64_C(0xFFFF000000000001)
#define TOOL_ONLY_BITS UINT64_C(0x7001000000000000)

static bool is_recorded(lapse_flow flow)
{
    return flow && (flow & TOOL_ONLY_MASK) != TOOL_ONLY_BITS;
}

static struct lapse_value payload_of(lapse_flow flow)
{
    return (struct lapse_value){ .type = LAPSE_TYPE_U64, .as.u64 = flow };
}

lapse_flow lapse_emit_flow_start_with(lapse_domain *domain, const struct lapse_attributes *attributes)
{
    uint32_t listeners = lapse_listeners();
    LAPSE_ANNOTATION(annotation, domain, attributes);
    lapse_flow flow = listeners & LAPSE_GATE_RECORD ? lapse_record_flow_start(&annotation.event) : 0;
    if (LAPSE_FORWARDS(listeners)) {
        if (!flow)
            flow = (lapse_forward_random() & ~TOOL_ONLY_MASK) | TOOL_ONLY_BITS;
        annotation.event.payload = payload_of(flow);
        lapse_forward_mark(&annotation);
    }
    return flow;
}

static void emit_point(lapse_flow flow, void (*record)(uint64_t id), const char *mark)
{
    uint32_t listeners = lapse_listeners();
    if (is_recorded(flow))
        record(flow);
    if (flow && LAPSE_FORWARDS(listeners))
        lapse_forward_global_mark(
            &(struct lapse_event){ .name = mark, .name_bytes = lapse_text_bytes(mark), .payload = payload_of(flow) });
}

void lapse_emit_flow_step(lapse_flow flow)
{
    emit_point(flow, lapse_record_flow_step, "flow step");
}

void lapse_emit_flow_end(lapse_flow flow)
{
    emit_point(flow, lapse_record_flow_end, "flow end");
}
