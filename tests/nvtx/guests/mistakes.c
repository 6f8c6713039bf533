/* Makes the mistake that its argument names, inside a sound range and before another, with errno watched. */
#include "guest.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wchar.h>

static nvtxDomainHandle_t domain;

static void push_and_pop(nvtxDomainHandle_t in, const nvtxEventAttributes_t *event)
{
    int level = nvtxDomainRangePushEx(in, event);
    CHECK(level >= 0 && nvtxDomainRangePop(in) == level);
}

static void stray_pops(void)
{
    CHECK(nvtxDomainRangePop(domain) < 0);
    push_and_pop(domain, EVENT(NARROW("kept")));
    CHECK(nvtxDomainRangePop(domain) < 0);
}

static void unknown_ranges(void)
{
    nvtxRangeId_t range = nvtxDomainRangeStartEx(domain, EVENT(NARROW("kept")));
    nvtxRangeEnd(range);
    nvtxRangeEnd(range);
    nvtxDomainRangeEnd(domain, 0x123456789);
}

static void destroyed_domain(void)
{
    nvtxDomainHandle_t twin = nvtxDomainCreateA("app");
    nvtxDomainDestroy(twin);
    nvtxDomainDestroy(NULL);
    push_and_pop(domain, EVENT(NARROW("kept"))); /* it still has one creator */
    nvtxDomainDestroy(domain);
    nvtxDomainDestroy(domain);
    push_and_pop(domain, EVENT(NARROW("kept")));
}

static void made_up_handles(void)
{
    push_and_pop((nvtxDomainHandle_t)&domain, EVENT(NARROW("homeless")));
    push_and_pop(domain, EVENT(REGISTERED((nvtxStringHandle_t)1)));
    nvtxDomainSyncUserAcquireStart((nvtxSyncUser_t)&domain);
    nvtxDomainSyncUserReleasing(NULL);
    nvtxDomainResourceDestroy((nvtxResourceHandle_t)1);
    nvtxCounterSampleInt64(domain, 77, 1);
}

static void destroyed_objects(void)
{
    nvtxSyncUser_t old = nvtxDomainSyncUserCreate(domain, SIZED(nvtxSyncUserAttributes_t, NARROW("old")));
    nvtxDomainSyncUserDestroy(old);
    nvtxSyncUser_t heir = nvtxDomainSyncUserCreate(domain, SIZED(nvtxSyncUserAttributes_t, NARROW("heir")));
    nvtxDomainSyncUserAcquireStart(old);
    nvtxDomainSyncUserDestroy(old);
    nvtxDomainSyncUserDestroy(heir);

    nvtxResourceHandle_t resource = nvtxDomainResourceCreate(domain, SIZED(nvtxResourceAttributes_t, NARROW("buffer")));
    nvtxDomainResourceDestroy(resource);
    nvtxDomainResourceDestroy(resource);
}

static void foreign_string(void)
{
    push_and_pop(domain, EVENT(REGISTERED(nvtxDomainRegisterStringA(nvtxDomainCreateA("other"), "kept"))));
}

/* Each ends where the memory does. */
static void short_structs(void)
{
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && !mprotect(pages + page, page, PROT_NONE));
    nvtxEventAttributes_t event = *EVENT(NARROW("out of reach"));
    for (event.size = 8; event.size < sizeof event; event.size += 8)
        push_and_pop(domain, memcpy(pages + page - event.size, &event, event.size));
    for (event.size = 0; event.size < sizeof event; event.size++)
        push_and_pop(domain, &event);
    push_and_pop(domain, NULL);
    nvtxDomainSyncUserDestroy(nvtxDomainSyncUserCreate(domain, NULL));
    nvtxDomainResourceDestroy(nvtxDomainResourceCreate(domain, NULL));
}

static void oversized_struct(void)
{
    nvtxEventAttributes_t *event = EVENT(NARROW("kept"));
    event->size = UINT16_MAX;
    push_and_pop(domain, event);
}

static void unknown_tags(void)
{
    push_and_pop(domain, EVENT(NARROW("kept"), .colorType = -1));
    push_and_pop(domain, EVENT(NARROW("kept"), .payloadType = 99));
    push_and_pop(domain, EVENT(.messageType = 4, .message.ascii = (const char *)1));
}

static void bad_payloads(void)
{
    const nvtxPayloadData_t unregistered[] = { { NVTX_PAYLOAD_SCHEMA_ID_STATIC_START, 8, &domain } };
    const nvtxPayloadData_t too_short[] = { { NVTX_PAYLOAD_ENTRY_TYPE_INT64, 1, "" } };
    push_and_pop(domain, EVENT(NARROW("kept"), BLOBS(unregistered)));
    push_and_pop(domain, EVENT(NARROW("kept"), BLOBS(too_short)));
    push_and_pop(domain, EVENT(NARROW("kept"), .payloadType = NVTX_PAYLOAD_TYPE_EXT, .reserved0 = 1));
    push_and_pop(domain,
                 EVENT(NARROW("kept"), .payloadType = NVTX_PAYLOAD_TYPE_EXT, .reserved0 = -1, .payload.ullValue = 1));
    CHECK(!nvtxPayloadSchemaRegister(domain, NULL));
    CHECK(!register_struct(domain, NULL, 3));
    nvtxEventSubmit(domain, NULL, 0);
    nvtxEventBatchSubmit(domain, NULL);
}

static void null_names(void)
{
    nvtxNameCategoryA(1, NULL);
    nvtxNameOsThreadW(1, NULL);
    nvtxMarkA(NULL);
    nvtxRangeEnd(nvtxRangeStartW(NULL));
    nvtxRangePushA(NULL);
    nvtxRangePop();
    push_and_pop(nvtxDomainCreateA(NULL), EVENT(NARROW(NULL)));
    push_and_pop(domain, EVENT(REGISTERED(nvtxDomainRegisterStringA(domain, NULL))));
}

static void odd_names(void)
{
    static wchar_t endless[100000];
    push_and_pop(domain, EVENT(WIDE(L"\u00E9\u6F22\U0001F600")));
    push_and_pop(domain, EVENT(WIDE(((const wchar_t[]){ 'a', 0xD800, 0x110000, -1, 0 }))));
    push_and_pop(domain, EVENT(NARROW("b\xFF")));
    nvtxMarkW(wmemset(endless, 'x', COUNT(endless) - 1));
}

static void at_exit(void)
{
    nvtxMarkA("atexit");
}

__attribute__((constructor)) static void before_main(void)
{
    CHECK(!atexit(at_exit)); /* before the tool is loaded, so it runs after any handler of the tool's */
    nvtxMarkA("constructor");
}

__attribute__((destructor)) static void after_main(void)
{
    nvtxMarkW(L"destructor");
}

#define CASE(name)  \
    {               \
#name, name \
    }

static const struct {
    const char *name;
    void (*make)(void);
} cases[] = { CASE(stray_pops),        CASE(unknown_ranges), CASE(destroyed_domain), CASE(made_up_handles),
              CASE(destroyed_objects), CASE(foreign_string), CASE(short_structs),    CASE(oversized_struct),
              CASE(unknown_tags),      CASE(bad_payloads),   CASE(null_names),       CASE(odd_names) };

int main(int argc, char **argv)
{
    domain = nvtxDomainCreateA("app");
    CHECK(nvtxDomainIsEnabled(domain));
    errno = EDOM;
    nvtxRangePushA("around");
    for (size_t i = 0; i < COUNT(cases); i++)
        if (argc > 1 && !strcmp(argv[1], cases[i].name))
            cases[i].make();
    CHECK(nvtxRangePop() == 0);
    push_and_pop(NULL, EVENT(NARROW("after")));
    CHECK(errno == EDOM);
    return 0;
}
