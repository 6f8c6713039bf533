/* An NVTX tool on NVIDIA's own headers, which prints a line for each call that it is given. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCounters.h>
#include <nvtx3/nvToolsExtSync.h>
#define NVTX_EXT_TYPES_GUARD
#include <nvtx3/nvtxDetail/nvtxExtTypes.h>

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

/* Each handle is the object's name. */
static void *handle(const char *name)
{
    static char names[256][64];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    size_t i = 0;
    pthread_mutex_lock(&lock);
    while (*names[i] && strcmp(names[i], name) != 0)
        i++;
    if (!*names[i])
        snprintf(names[i], sizeof *names, "%s", name);
    pthread_mutex_unlock(&lock);
    return names[i];
}

static const char *text_of(int type, nvtxMessageValue_t message)
{
    return type == NVTX_MESSAGE_TYPE_REGISTERED ? (const char *)message.registered
           : type == NVTX_MESSAGE_TYPE_ASCII    ? message.ascii
                                                : "";
}

static void *show(const char *call, nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    const char *text = text_of(event->messageType, event->message);
    flockfile(stdout);
    printf("%s %s/%s", call, domain ? (const char *)domain : "", text);
    if (event->category)
        printf(" category=%u", event->category);
    if (event->colorType == NVTX_COLOR_ARGB)
        printf(" color=%08x", event->color);
    switch (event->payloadType) {
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT64:
        printf(" u64=%" PRIu64, event->payload.ullValue);
        break;
    case NVTX_PAYLOAD_TYPE_INT64:
        printf(" i64=%" PRId64, event->payload.llValue);
        break;
    case NVTX_PAYLOAD_TYPE_DOUBLE:
        printf(" f64=%g", event->payload.dValue);
        break;
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT32:
        printf(" u32=%u", event->payload.uiValue);
        break;
    case NVTX_PAYLOAD_TYPE_INT32:
        printf(" i32=%d", event->payload.iValue);
        break;
    case NVTX_PAYLOAD_TYPE_FLOAT:
        printf(" f32=%g", event->payload.fValue);
        break;
    default:
        break;
    }
    putchar('\n');
    funlockfile(stdout);
    return handle(text);
}

static void mark(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    show("mark", domain, event);
}

static nvtxRangeId_t start(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    return (uintptr_t)show("start", domain, event);
}

static void end(nvtxDomainHandle_t domain, nvtxRangeId_t range)
{
    printf("end %s/%s\n", domain ? (const char *)domain : "", (const char *)(uintptr_t)range);
}

/* Nsight Systems answers -1 too. */
static int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    show("push", domain, event);
    return -1;
}

static int pop(nvtxDomainHandle_t domain)
{
    printf("pop %s/\n", domain ? (const char *)domain : "");
    return -1;
}

static void *create_domain(const char *name)
{
    printf("domain %s\n", name);
    return handle(name);
}

static void *register_string(nvtxDomainHandle_t domain, const char *text)
{
    (void)domain;
    return handle(text);
}

static void name_category(nvtxDomainHandle_t domain, uint32_t number, const char *name)
{
    printf("category %s/%s=%u\n", domain ? (const char *)domain : "", name, number);
}

static void name_thread(uint32_t thread, const char *name)
{
    printf("thread %s%s\n", name, thread ? "" : " with no id");
}

static void *name_resource(nvtxDomainHandle_t domain, nvtxResourceAttributes_t *resource)
{
    const char *text = text_of(resource->messageType, resource->message);
    printf("resource %s/%s type=%x\n", domain ? (const char *)domain : "", text, resource->identifierType);
    return handle(text);
}

static void name_stream(void *stream, const char *name)
{
    printf("stream %s=%" PRIuPTR "\n", name, (uintptr_t)stream);
}

static void *create_lock(nvtxDomainHandle_t domain, const nvtxSyncUserAttributes_t *lock)
{
    printf("lock %s/%s\n", domain ? (const char *)domain : "", text_of(lock->messageType, lock->message));
    return handle(text_of(lock->messageType, lock->message));
}

#define ON_HANDLE(call)                \
    static void call(const char *name) \
    {                                  \
        printf(#call " %s\n", name);   \
    }
ON_HANDLE(destroy)
ON_HANDLE(release)
ON_HANDLE(acquire)
ON_HANDLE(failed)
ON_HANDLE(success)

static uint64_t register_counter(nvtxDomainHandle_t domain, const nvtxCounterAttr_t *counter)
{
    (void)domain;
    return (uintptr_t)handle(counter->name);
}

static void sample(nvtxDomainHandle_t domain, uint64_t counter, double value)
{
    (void)domain;
    printf("counter %s=%g\n", (const char *)(uintptr_t)counter, value);
}

#define SERVE(module, id, function)                                            \
    callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_##module, &table, &size); \
    *table[NVTX_CBID_##module##_##id] = (NvtxFunctionPointer)(void (*)(void))(function)

EXPORT int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table;
    unsigned size;
    SERVE(CORE, NameOsThreadA, name_thread);
    SERVE(CORE2, DomainMarkEx, mark);
    SERVE(CORE2, DomainRangeStartEx, start);
    SERVE(CORE2, DomainRangeEnd, end);
    SERVE(CORE2, DomainRangePushEx, push);
    SERVE(CORE2, DomainRangePop, pop);
    SERVE(CORE2, DomainCreateA, create_domain);
    SERVE(CORE2, DomainDestroy, destroy);
    SERVE(CORE2, DomainRegisterStringA, register_string);
    SERVE(CORE2, DomainNameCategoryA, name_category);
    SERVE(CORE2, DomainResourceCreate, name_resource);
    SERVE(CORE2, DomainResourceDestroy, release);
    SERVE(CUDA, NameCuStreamA, name_stream);
    SERVE(SYNC, DomainSyncUserCreate, create_lock);
    SERVE(SYNC, DomainSyncUserDestroy, destroy);
    SERVE(SYNC, DomainSyncUserAcquireStart, acquire);
    SERVE(SYNC, DomainSyncUserAcquireFailed, failed);
    SERVE(SYNC, DomainSyncUserAcquireSuccess, success);
    SERVE(SYNC, DomainSyncUserReleasing, release);
    return 1;
}

EXPORT int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *extension)
{
    if (extension->moduleId == NVTX_EXT_COUNTERS_MODULEID) {
        extension->segments->functionSlots[NVTX3EXT_CBID_nvtxCounterRegister] = (intptr_t)register_counter;
        extension->segments->functionSlots[NVTX3EXT_CBID_nvtxCounterSampleFloat64] = (intptr_t)sample;
    }
    return 1;
}
