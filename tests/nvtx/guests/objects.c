/* Names one object of every kind, narrow and wide, and takes a user-defined lock through every step. */
#include "guest.h"

#include <nvtx3/nvToolsExtCuda.h>
#include <nvtx3/nvToolsExtCudaRt.h>
#include <nvtx3/nvToolsExtOpenCL.h>

#define NAME(kind, type) (nvtxName##kind##A((type)1, #kind " narrow"), nvtxName##kind##W((type)2, L"" #kind " wide"))

int main(void)
{
    NAME(CuDevice, int);
    NAME(CuContext, void *);
    NAME(CuStream, void *);
    NAME(CuEvent, void *);
    NAME(CudaDevice, int);
    NAME(CudaStream, void *);
    NAME(CudaEvent, void *);
    NAME(ClDevice, void *);
    NAME(ClContext, void *);
    NAME(ClCommandQueue, void *);
    NAME(ClMemObject, void *);
    NAME(ClSampler, void *);
    NAME(ClProgram, void *);
    NAME(ClEvent, void *);

    nvtxDomainHandle_t domain = nvtxDomainCreateA("store");
    nvtxResourceHandle_t mutex = nvtxDomainResourceCreate(
        domain, SIZED(nvtxResourceAttributes_t, .identifierType = NVTX_RESOURCE_TYPE_SYNC_PTHREAD_MUTEX,
                      .identifier.ullValue = 3, NARROW("index mutex")));
    CHECK(mutex);
    nvtxDomainResourceDestroy(mutex);

    nvtxSyncUser_t lock = nvtxDomainSyncUserCreate(domain, SIZED(nvtxSyncUserAttributes_t, WIDE(L"journal")));
    for (int i = 0; i < 5; i++) {
        nvtxDomainSyncUserAcquireStart(lock);
        if (i < 2) {
            nvtxDomainSyncUserAcquireFailed(lock);
        } else {
            nvtxDomainSyncUserAcquireSuccess(lock);
            nvtxDomainSyncUserReleasing(lock);
        }
    }
    nvtxDomainSyncUserDestroy(lock);
    return 0;
}
