/* The schemas and enumerations that this process has registered, by domain and id, and decoding with them. */
#ifndef LAPSE_NVTX_INJECT_CATALOG_H
#define LAPSE_NVTX_INJECT_CATALOG_H

#include "runtime/nvtx/inject/names.h"
#include "runtime/nvtx/inject/payload.h"
#include "runtime/support/scratch.h"

/* These return the id, or 0 after counting a bad payload. If an id is chosen twice, the first schema keeps it. */
uint64_t lapse_inject_register_schema(nvtx_domain domain, const struct nvtx_schema *schema);
uint64_t lapse_inject_register_enumeration(nvtx_domain domain, const struct nvtx_enumeration *enumeration);

/* Returns `chosen` if a program may choose that id, or else one that has not been used. */
uint64_t lapse_inject_id(uint64_t chosen);

/* The size of one value of a predefined type or registered schema, or 0 if it has no one size. */
size_t lapse_inject_size_of(struct lapse_event_domain target, uint64_t type);

/* The `enum nvtx_event_kind` of the last of the blobs whose schema gives one, or 0. */
uint32_t lapse_inject_event_kind(struct lapse_event_domain target, const struct nvtx_blob *blobs, size_t count);

/* Counts what could not be decoded or was cut. The result lies in `scratch`, or is NULL if memory has run out. */
struct lapse_payload *lapse_inject_decode(struct lapse_event_domain target, const struct nvtx_blob *blobs, size_t count,
                                          struct lapse_scratch *scratch);

#endif
