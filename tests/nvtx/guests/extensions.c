/* Makes every call of the payload and counters extensions that Lapse serves. */
#include "guest.h"

#include <nvtx3/nvToolsExtSemanticsCounters.h>
#include <nvtx3/nvToolsExtSemanticsTime.h>
#include <string.h>

static nvtxDomainHandle_t domain;

static uint64_t register_operations(void)
{
    const nvtxPayloadEnum_t names[] = { { .name = "sum", .value = 0 }, { .name = "max", .value = 1 } };
    const nvtxPayloadEnumAttr_t operations = { .fieldMask = NVTX_PAYLOAD_ENUM_ATTR_FIELD_ENTRIES |
                                                            NVTX_PAYLOAD_ENUM_ATTR_FIELD_NUM_ENTRIES |
                                                            NVTX_PAYLOAD_ENUM_ATTR_FIELD_SCHEMA_ID,
                                               .entries = names,
                                               .numEntries = COUNT(names),
                                               .schemaId = NVTX_PAYLOAD_SCHEMA_ID_STATIC_START + 5 };
    CHECK(nvtxPayloadEnumRegister(domain, &operations) == operations.schemaId);
    return operations.schemaId;
}

static void emit_payloads(void)
{
    struct call {
        nvtxStringHandle_t title;
        uint32_t color, category;
        int operation;
        size_t bytes;
        const char *peer;
    } call = { nvtxDomainRegisterStringA(domain, "reduce"), 0xFF102030, 4, 1, 4096, "rank 3" };
    char key[] = "bytes";
    nvtxPayloadSchemaEntry_t entries[] = {
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE,
          .flags = NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE },
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_COLOR_ARGB },
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_CATEGORY },
        { .type = register_operations(), .name = "operation" },
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_SIZE, .name = key },
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, .name = "peer" },
    };
    const nvtxPayloadData_t blobs[] = { { register_struct(domain, entries, COUNT(entries)), sizeof call, &call } };
    memset(entries, 0xFF, sizeof entries); /* the tool must have copied the schema */
    key[0] = '?';
    const int status = -2;
    const nvtxPayloadData_t result = { NVTX_PAYLOAD_ENTRY_TYPE_INT, sizeof status, &status };

    nvtxDomainNameCategoryA(domain, 4, "collective");
    nvtxMarkPayload(domain, blobs, 1);
    nvtxDomainMarkEx(domain, EVENT(BLOBS(blobs)));
    CHECK(nvtxRangePushPayload(domain, blobs, 1) == 0);
    nvtxRangePushA("another domain's");
    CHECK(nvtxRangePopPayload(domain, &result, 1) == 0);
    nvtxRangePop();
    nvtxRangeEndPayload(domain, nvtxRangeStartPayload(domain, blobs, 1), &result, 1);
}

static void emit_past_events(void)
{
    const nvtxSemanticsTime_t clock = { { .structSize = sizeof clock, .semanticId = NVTX_SEMANTIC_ID_TIME_V1 },
                                        NVTX_TIMESTAMP_TYPE_TOOL_PROVIDED };
    const uint64_t is_time = NVTX_PAYLOAD_ENTRY_FLAG_TIMESTAMP;
    const nvtxPayloadSchemaEntry_t entries[] = {
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, .flags = NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE },
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_INT64, .flags = is_time | NVTX_PAYLOAD_ENTRY_FLAG_RANGE_BEGIN },
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_INT64,
          .flags = is_time | NVTX_PAYLOAD_ENTRY_FLAG_RANGE_END,
          .semantics = &clock.header },
    };
    uint64_t schema = register_struct(domain, entries, COUNT(entries));
    int64_t now = nvtxTimestampGet();
    const struct {
        const char *name;
        int64_t start, end;
    } copies[] = { { "copy", now - 900, now - 800 }, { "copy", now - 700, now - 500 }, { "copy", now - 400, now } };
    nvtxEventSubmit(domain, &(nvtxPayloadData_t){ schema, sizeof copies[0], &copies[0] }, 1);
    nvtxEventBatchSubmit(
        domain, &(nvtxEventBatch_t){ .eventSchemaId = schema, .size = 2 * sizeof copies[0], .events = &copies[1] });
}

static uint64_t register_counter(const char *name, uint64_t schema, const nvtxSemanticsHeader_t *semantics)
{
    const nvtxScopeAttr_t scope = { .structSize = sizeof scope, .path = "cache" };
    const nvtxCounterAttr_t counter = { .structSize = sizeof counter,
                                        .schemaId = schema,
                                        .name = name,
                                        .scopeId = nvtxScopeRegister(domain, &scope),
                                        .semantics = semantics };
    CHECK(counter.scopeId != NVTX_SCOPE_NONE);
    return nvtxCounterRegister(domain, &counter);
}

static void emit_counters(void)
{
    const nvtxSemanticsCounter_t delta = { .header = { .structSize = sizeof delta,
                                                       .semanticId = NVTX_SEMANTIC_ID_COUNTERS_V1 },
                                           .flags = NVTX_COUNTER_FLAG_VALUETYPE_DELTA };
    uint64_t depth = register_counter("depth", NVTX_PAYLOAD_ENTRY_TYPE_INT64, NULL);
    nvtxCounterSampleInt64(domain, depth, 9);
    nvtxCounterSample(domain, depth, &(int64_t){ -4 }, sizeof(int64_t));
    nvtxCounterSampleNoValue(domain, depth, NVTX_COUNTER_SAMPLE_UNAVAILABLE);

    uint64_t drained = register_counter("drained", NVTX_PAYLOAD_ENTRY_TYPE_INT64, NULL);
    nvtxCounterSampleInt64(domain, drained, 9);
    nvtxCounterSampleNoValue(domain, drained, NVTX_COUNTER_SAMPLE_ZERO);

    uint64_t energy = register_counter("energy", NVTX_PAYLOAD_ENTRY_TYPE_DOUBLE, &delta.header);
    nvtxCounterSampleFloat64(domain, energy, 1.5);
    nvtxCounterSampleFloat64(domain, energy, 2.25);

    const nvtxPayloadSchemaEntry_t entries[] = {
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_UINT16, .name = "hits", .semantics = &delta.header },
        { .type = NVTX_PAYLOAD_ENTRY_TYPE_FLOAT, .name = "load" },
    };
    const struct {
        uint16_t hits;
        float load;
    } samples[] = { { 1, 0.25F }, { 10, 0.5F }, { 100, 0.75F } };
    uint64_t cache = register_counter("cache", register_struct(domain, entries, COUNT(entries)), NULL);
    nvtxCounterBatchSubmit(
        domain, &(nvtxCounterBatch_t){ .counterId = cache, .counters = samples, .countersSize = sizeof samples });
}

int main(void)
{
    domain = nvtxDomainCreateA("comm");
    CHECK(nvtxDomainIsEnabled(domain));
    emit_payloads();
    emit_past_events();
    emit_counters();
    return 0;
}
