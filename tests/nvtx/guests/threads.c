/* Threads that create the same domain, strings and schemas at once, and churn through locks of their own. */
#include "guest.h"

#include <pthread.h>

enum { THREADS = 4, ROUNDS = 3000 };

static pthread_barrier_t ready;

static void *work(void *unused)
{
    pthread_barrier_wait(&ready);
    nvtxDomainHandle_t domain = nvtxDomainCreateW(L"pool");
    const nvtxPayloadSchemaEntry_t entry = { .type = NVTX_PAYLOAD_ENTRY_TYPE_INT, .name = "round" };
    uint64_t schema = register_struct(domain, &entry, 1);
    for (int round = 0; round < ROUNDS; round++) {
        char name[16];
        snprintf(name, sizeof name, "job %d", round % 100);
        const nvtxPayloadData_t blobs[] = { { schema, sizeof round, &round } };
        nvtxDomainRangePushEx(domain, EVENT(REGISTERED(nvtxDomainRegisterStringA(domain, name)), BLOBS(blobs)));
        nvtxSyncUser_t lock = nvtxDomainSyncUserCreate(domain, SIZED(nvtxSyncUserAttributes_t, WIDE(L"slot")));
        nvtxDomainSyncUserAcquireStart(lock);
        nvtxDomainSyncUserAcquireSuccess(lock);
        nvtxDomainSyncUserReleasing(lock);
        nvtxDomainSyncUserDestroy(lock);
        nvtxDomainRangePop(domain);
    }
    nvtxDomainDestroy(domain);
    return unused;
}

int main(void)
{
    CHECK(nvtxDomainIsEnabled(NULL)); /* NVTX's own attaching is not clean under ThreadSanitizer */
    pthread_t threads[THREADS];
    pthread_barrier_init(&ready, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        CHECK(!pthread_create(&threads[i], NULL, work, NULL));
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
