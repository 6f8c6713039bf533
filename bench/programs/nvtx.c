/* NVIDIA's own headers, for whichever tool is attached. */
#include "measure.h"

#include <nvtx3/nvToolsExt.h>

static nvtxDomainHandle_t domain;
static nvtxEventAttributes_t event = { .version = NVTX_VERSION,
                                       .size = sizeof event,
                                       .category = 1,
                                       .colorType = NVTX_COLOR_ARGB,
                                       .color = 0xFFFF6347,
                                       .payloadType = NVTX_PAYLOAD_TYPE_INT64,
                                       .messageType = NVTX_MESSAGE_TYPE_REGISTERED };

CASE(scope, nvtxRangePushA("scope"), nvtxRangePop())
CASE(long_name, nvtxRangePushA("aten::_convolution, seq = 1024, op_id = 512, sizes = [64, 3]"), nvtxRangePop())
CASE(named, nvtxRangePushA(names[i % NAMES]), nvtxRangePop())
CASE(styled, event.payload.llValue = i, nvtxDomainRangePushEx(domain, &event), nvtxDomainRangePop(domain))

int main(int count, char **arguments)
{
    static const struct bench_case cases[] = {
        { "scope", scope }, { "long_name", long_name }, { "named", named }, { "styled", styled }, { NULL, NULL }
    };
    domain = nvtxDomainCreateA("bench");
    event.message.registered = nvtxDomainRegisterStringA(domain, "styled");
    return measure(cases, count, arguments);
}
