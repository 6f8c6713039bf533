/* Makes every call of the core and domain modules, and checks what they return. Nsight Systems can record it too. */
#include "guest.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

static bool checks_levels;

static void check_level(int level, int expected)
{
    CHECK(!checks_levels || level == expected);
}

static void emit_global_events(void)
{
    nvtxMarkA("mark");
    nvtxMarkW(L"mark");
    nvtxMarkEx(EVENT(NARROW("mark")));
    for (int i = 0; i < 100; i++) {
        char name[16];
        snprintf(name, sizeof name, "step %d", i % 2);
        check_level(nvtxRangePushA(name), 0);
        memset(name, '?', sizeof name - 1); /* the tool must have copied it */
        check_level(nvtxRangePushW(L"wide"), 1);
        check_level(nvtxRangePushEx(EVENT(WIDE(L"wide"))), 2);
        for (int level = 2; level >= 0; level--)
            check_level(nvtxRangePop(), level);
    }
    nvtxRangeId_t ranges[] = { nvtxRangeStartA("range"), nvtxRangeStartW(L"range"),
                               nvtxRangeStartEx(EVENT(REGISTERED(nvtxDomainRegisterStringA(NULL, "range")))) };
    for (size_t i = 0; i < COUNT(ranges); i++) {
        CHECK(ranges[i] != 0);
        nvtxRangeEnd(ranges[i]);
    }
}

static void emit_attributes(nvtxDomainHandle_t domain)
{
    nvtxStringHandle_t payload = nvtxDomainRegisterStringW(domain, L"payload");
    const nvtxEventAttributes_t *events[] = {
        EVENT(REGISTERED(payload), .payloadType = NVTX_PAYLOAD_TYPE_UNSIGNED_INT64, .payload.ullValue = UINT64_MAX),
        EVENT(REGISTERED(payload), .payloadType = NVTX_PAYLOAD_TYPE_INT64, .payload.llValue = INT64_MIN),
        EVENT(REGISTERED(payload), .payloadType = NVTX_PAYLOAD_TYPE_DOUBLE, .payload.dValue = 0.1),
        EVENT(NARROW("payload"), .payloadType = NVTX_PAYLOAD_TYPE_UNSIGNED_INT32, .payload.ullValue = UINT64_MAX),
        EVENT(NARROW("payload"), .payloadType = NVTX_PAYLOAD_TYPE_INT32, .payload.iValue = -7),
        EVENT(WIDE(L"payload"), .payloadType = NVTX_PAYLOAD_TYPE_FLOAT, .payload.fValue = 2.5F),
        EVENT(NARROW("painted"), .colorType = NVTX_COLOR_ARGB, .color = 0x80112233, .category = 1),
        EVENT(NARROW("painted"), .colorType = NVTX_COLOR_ARGB, .color = 0x00445566, .category = 2),
        EVENT(NARROW("garbage"), .color = 0xDEAD, .reserved0 = -1, .payload.ullValue = 0xDEAD),
    };
    nvtxDomainNameCategoryA(domain, 1, "early");
    for (size_t i = 0; i < COUNT(events); i++) {
        nvtxDomainRangePushEx(domain, events[i]);
        nvtxDomainRangePop(domain);
    }
    nvtxDomainNameCategoryW(domain, 2, L"late");

    nvtxNameCategoryA(1, "global narrow");
    nvtxNameCategoryW(2, L"global wide");
    for (uint32_t category = 1; category <= 2; category++)
        nvtxMarkEx(EVENT(NARROW("sorted"), .category = category));
}

struct handover {
    nvtxDomainHandle_t domain;
    nvtxRangeId_t range;
};

static void *finish_elsewhere(void *argument)
{
    const struct handover *handover = argument;
    nvtxNameOsThreadW((uint32_t)gettid(), L"helper");
    nvtxNameOsThreadA((uint32_t)getpid(), "named by the helper");
    nvtxDomainMarkEx(handover->domain, EVENT(NARROW("arrived")));
    nvtxDomainRangeEnd(handover->domain, handover->range);
    return NULL;
}

int main(int argc, char **argv)
{
    checks_levels = argc > 1 && !strcmp(argv[1], "levels");
    nvtxInitialize(NULL);
    emit_global_events();

    nvtxDomainHandle_t disk = nvtxDomainCreateA("disk"), net = nvtxDomainCreateW(L"net");
    emit_attributes(disk);

    /* Each domain has its own stack, so these cross. */
    check_level(nvtxDomainRangePushEx(disk, EVENT(NARROW("read"))), 0);
    check_level(nvtxDomainRangePushEx(net, EVENT(NARROW("send"))), 0);
    check_level(nvtxDomainRangePop(disk), 0);
    check_level(nvtxDomainRangePop(net), 0);

    pthread_t helper;
    struct handover handover = { net, nvtxDomainRangeStartEx(net, EVENT(NARROW("request"))) };
    CHECK(!pthread_create(&helper, NULL, finish_elsewhere, &handover) && !pthread_join(helper, NULL));

    nvtxDomainDestroy(disk);
    nvtxDomainDestroy(net);
    return 0;
}
