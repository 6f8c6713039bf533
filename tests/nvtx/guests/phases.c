/* A warm-up, two frames and a clean-up, with the same work in three domains in each. */
#include "guest.h"

static void work(void)
{
    static const char *const names[] = { "", "disk", "net" };
    for (size_t i = 0; i < COUNT(names); i++) {
        nvtxDomainHandle_t domain = i ? nvtxDomainCreateA(names[i]) : NULL;
        nvtxDomainRangePushEx(domain, EVENT(NARROW("work")));
        nvtxDomainRangePop(domain);
        nvtxDomainMarkEx(domain, EVENT(NARROW("done")));
    }
}

int main(void)
{
    nvtxDomainHandle_t engine = nvtxDomainCreateA("engine");
    nvtxRangePushA("program");
    nvtxRangePushA("warm-up");
    work();
    nvtxRangePop();
    for (int i = 0; i < 2; i++) {
        nvtxDomainRangePushEx(engine, EVENT(REGISTERED(nvtxDomainRegisterStringA(engine, "frame"))));
        work();
        nvtxDomainRangePop(engine);
        work();
    }
    nvtxRangeId_t range = nvtxRangeStartA("clean-up");
    work();
    nvtxRangeEnd(range);
    work();
    nvtxRangePop();
    return 0;
}
