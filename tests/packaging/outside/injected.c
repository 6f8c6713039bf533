/* A user's program that knows only NVTX. */
#include <nvtx3/nvToolsExt.h>

int main(void)
{
    nvtxRangePushA("main");
    for (int i = 0; i < 3; i++) {
        nvtxRangePushA("step");
        nvtxRangePop();
    }
    nvtxRangePop();
    return 0;
}
