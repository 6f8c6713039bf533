/* What the guests share: a check that survives NDEBUG, and short ways to fill in NVTX's structs. */
#ifndef LAPSE_TESTS_GUEST_H
#define LAPSE_TESTS_GUEST_H

#include <nvtx3/nvToolsExtCounters.h>
#include <nvtx3/nvToolsExtSync.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))
#define COUNT(array) (sizeof(array) / sizeof *(array))

#define SIZED(type, ...) (&(type){ .version = NVTX_VERSION, .size = sizeof(type), __VA_ARGS__ })
#define EVENT(...) SIZED(nvtxEventAttributes_t, __VA_ARGS__)
#define NARROW(text) .messageType = NVTX_MESSAGE_TYPE_ASCII, .message.ascii = (text)
#define WIDE(text) .messageType = NVTX_MESSAGE_TYPE_UNICODE, .message.unicode = (text)
#define REGISTERED(handle) .messageType = NVTX_MESSAGE_TYPE_REGISTERED, .message.registered = (handle)
#define BLOBS(array) \
    .payloadType = NVTX_PAYLOAD_TYPE_EXT, .reserved0 = COUNT(array), .payload.ullValue = (uintptr_t)(array)

static inline uint64_t register_flagged(nvtxDomainHandle_t domain, const nvtxPayloadSchemaEntry_t *entries,
                                        size_t count, uint64_t flags)
{
    nvtxPayloadSchemaAttr_t schema = { .fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE |
                                                    (flags ? NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_FLAGS : 0) |
                                                    NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                                                    NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES,
                                       .name = (const char *)1, /* not in the mask, so never to be read */
                                       .type = NVTX_PAYLOAD_SCHEMA_TYPE_STATIC,
                                       .flags = flags,
                                       .entries = entries,
                                       .numEntries = count };
    return nvtxPayloadSchemaRegister(domain, &schema);
}

static inline uint64_t register_struct(nvtxDomainHandle_t domain, const nvtxPayloadSchemaEntry_t *entries, size_t count)
{
    return register_flagged(domain, entries, count, 0);
}

#endif
