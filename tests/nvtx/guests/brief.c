/* Many short calls round a long one. */
#include "guest.h"

#include <unistd.h>

int main(void)
{
    nvtxDomainHandle_t disk = nvtxDomainCreateA("disk");
    nvtxStringHandle_t seek = nvtxDomainRegisterStringA(disk, "seek");
    for (int i = 0; i < 1000; i++) {
        int level = nvtxRangePushA("step");
        nvtxRangeId_t range = nvtxRangeStartA("transfer");
        nvtxDomainRangePushEx(disk, EVENT(REGISTERED(seek)));
        int inner_level = nvtxRangePushA("read");
        if (i == 500)
            usleep(25000);
        int popped_level = nvtxRangePop();
        nvtxDomainRangePop(disk);
        nvtxRangeEnd(range);
        if (level != 0 || inner_level != 1 || popped_level != 1 || nvtxRangePop() != 0)
            return 1;
    }
    return 0;
}
