/* Linked TRACE_* scopes and injected NVTX ranges, each inside the other, on one thread. */
#include <lapse/trace.h>
#include <nvtx3/nvToolsExt.h>

static void innermost(void)
{
    TRACE_SCOPE("linked 3");
    nvtxRangePushA("injected 4");
    nvtxRangePop();
}

int main(void)
{
    for (int i = 0; i < 20000; i++) {
        TRACE_SCOPE("linked 1");
        nvtxRangePushA("injected 2");
        innermost();
        nvtxRangePop();
    }
    return 0;
}
