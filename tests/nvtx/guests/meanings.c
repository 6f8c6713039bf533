/* Uses the parts of the extensions that say what a value means, in the scenario that its argument names. */
#include "guest.h"
#include "scenario.h"

#include <nvtx3/nvToolsExtMem.h>
#include <nvtx3/nvToolsExtSemanticsCorrelation.h>
#include <nvtx3/nvToolsExtSemanticsCounters.h>
#include <nvtx3/nvToolsExtSemanticsScope.h>

#define MEANING(...)                                                                                            \
    (&(nvtxSemanticsCounter_t){                                                                                 \
        .header = { .structSize = sizeof(nvtxSemanticsCounter_t), .semanticId = NVTX_SEMANTIC_ID_COUNTERS_V1 }, \
        __VA_ARGS__ }                                                                                           \
          .header)

static nvtxDomainHandle_t domain;

static uint64_t scope_of(const char *path)
{
    return nvtxScopeRegister(domain, &(nvtxScopeAttr_t){ sizeof(nvtxScopeAttr_t), path, NVTX_SCOPE_ROOT, 0 });
}

static uint64_t counter_of(const char *name, uint64_t schema, uint64_t scope, const nvtxSemanticsHeader_t *meaning)
{
    return nvtxCounterRegister(domain, &(nvtxCounterAttr_t){ sizeof(nvtxCounterAttr_t),
                                                             schema ? schema : NVTX_PAYLOAD_ENTRY_TYPE_INT64, name,
                                                             NULL, scope, meaning, 0 });
}

static void *sample_five(void *counter)
{
    nvtxCounterSampleInt64(domain, *(uint64_t *)counter, 5);
    return NULL;
}

SCENARIO(scopes)
{
    uint64_t left = scope_of("GPU[0]"), right = scope_of("GPU[1]");
    uint64_t heats[] = { counter_of("heat", 0, left, NULL), counter_of("heat", 0, right, NULL) };
    nvtxCounterSampleInt64(domain, heats[0], 40);
    nvtxCounterSampleInt64(domain, heats[1], 80);
    nvtxCounterSampleInt64(domain, counter_of("fan", 0, left, NULL), 1);
    nvtxCounterSampleInt64(domain, counter_of("fan", 0, right, NULL), 2);
    nvtxCounterSampleInt64(domain, counter_of("fan", 0, NVTX_SCOPE_NONE, NULL), 3);

    const nvtxSemanticsScope_t of_right = { { .structSize = sizeof of_right, .semanticId = NVTX_SEMANTIC_ID_SCOPE_V1 },
                                            right };
    const nvtxPayloadSchemaEntry_t entries[] = {
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_SCOPE_ID, .name = "where" },
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_UINT64, .name = "used" },
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_UINT64, .name = "peer", .semantics = &of_right.header },
    };
    uint64_t schema = register_struct(domain, entries, 2);
    nvtxCounterSample(domain, counter_of("memory", schema, 0, NULL), (uint64_t[]){ left, 7 }, 16);
    nvtxCounterSample(domain, counter_of("link", register_struct(domain, entries + 1, 2), left, NULL),
                      (uint64_t[]){ 8, 9 }, 16);
    nvtxMarkPayload(domain, &(nvtxPayloadData_t){ schema, 16, (uint64_t[]){ right, 7 } }, 1);
}

SCENARIO(threads)
{
    uint64_t counter = counter_of("jobs", 0, NVTX_SCOPE_CURRENT_SW_THREAD, NULL);
    on_threads(1, sample_five, &counter);
    sample_five(&counter);
}

SCENARIO(units)
{
    char unit[] = "W";
    uint64_t power =
        counter_of("power", 0, 0, MEANING(.unit = unit, .unitScaleNumerator = 1, .unitScaleDenominator = 1000));
    const nvtxPayloadSchemaEntry_t entries[] = {
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_UINT8, .name = "read" },
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_UINT8,
          .name = "busy",
          .semantics = MEANING(.unit = "%", .unitScaleNumerator = 100,
                               .flags = NVTX_COUNTER_FLAG_NORMALIZE | NVTX_COUNTER_FLAG_VALUETYPE_ABSOLUTE) },
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_INT8, .name = "draw", .semantics = MEANING(.unit = unit) },
    };
    uint64_t disk =
        counter_of("disk", register_struct(domain, entries, COUNT(entries)), 0,
                   MEANING(.unit = "B", .unitScaleNumerator = 512, .flags = NVTX_COUNTER_FLAG_VALUETYPE_DELTA));
    unit[0] = '?';
    nvtxCounterSampleInt64(domain, power, 250000);
    for (int i = 0; i < 2; i++)
        nvtxCounterSample(domain, disk, (uint8_t[]){ 3, 51, 255 }, 3);
}

SCENARIO(ends)
{
    const nvtxPayloadSchemaEntry_t entries[] = {
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, .flags = NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE },
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_COLOR_ARGB },
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_CATEGORY },
    };
    const struct {
        const char *message;
        uint32_t color, category;
    } first = { "lookup", 0xFF000001, 1 }, last = { "hit", 0xFF000002, 2 };
    uint64_t schema = register_struct(domain, entries, COUNT(entries));
    const nvtxPayloadData_t opening = { schema, sizeof first, &first }, closing = { schema, sizeof last, &last };
    nvtxDomainNameCategoryA(domain, 2, "found");
    nvtxRangePushPayload(domain, &opening, 1);
    nvtxRangePopPayload(domain, &closing, 1);
    nvtxRangeEndPayload(domain, nvtxRangeStartPayload(domain, &opening, 1), &closing, 1);
}

SCENARIO(enabled)
{
    printf("%d %d", nvtxDomainIsEnabled(domain), nvtxDomainIsEnabled(NULL));
}

/* Each statement uses one thing that is left out. */
SCENARIO(unsupported)
{
    const nvtxSemanticsCorrelation_t correlation = { .header = { .structSize = sizeof correlation,
                                                                 .semanticId = NVTX_SEMANTIC_ID_CORRELATION_V1 } };
    register_struct(domain, &(nvtxPayloadSchemaEntry_t){ .type = 1, .semantics = &correlation.header }, 1);
    nvtxCounterSampleInt64(domain, counter_of("kept", 0, 0, MEANING(.flags = NVTX_COUNTER_FLAG_LIMIT_MAX)), 1);
    counter_of("smooth", 0, 0, MEANING(.flags = NVTX_COUNTER_FLAG_INTERPOLATION_LINEAR));
    counter_of("core", 0, NVTX_SCOPE_CURRENT_HW_CPU_LOGICAL, NULL);
    CHECK(!nvtxMemHeapRegister(domain, NULL));
    nvtxMemHeapReset(domain, NULL);
}

__attribute__((constructor)) static void set_up(void)
{
    domain = nvtxDomainCreateA("meter");
}
