/* How a program offers an NVTX extension to the tool. An extension's slots hold the callbacks themselves, from slot 0.
 */
#ifndef LAPSE_NVTX_ABI_EXTENSION_H
#define LAPSE_NVTX_ABI_EXTENSION_H

#include "runtime/nvtx/abi.h"

enum nvtx_extension_id {
    NVTX_ABI_EXTENSION_MEMORY = 1,
    NVTX_ABI_EXTENSION_PAYLOAD = 2,
    NVTX_ABI_EXTENSION_COUNTERS = 4
};

/* How many slots a program offers for each of those. The ones that a tool leaves at 0 are not served. */
#define NVTX_ABI_EXTENSION_SLOTS 63

/* Ids of schemas and counters. A program may choose its own from the first up to the second, where the tool's begin. */
#define NVTX_ABI_FIRST_CHOSEN_ID (UINT64_C(1) << 24)
#define NVTX_ABI_FIRST_ISSUED_ID (UINT64_C(1) << 32)

struct nvtx_segment {
    size_t id;
    size_t slot_count;
    intptr_t *slots;
};

struct nvtx_extension {
    uint16_t version; /* NVTX_ABI_VERSION */
    uint16_t size;
    uint16_t id;
    uint16_t revision; /* the upper byte changes when layouts do */
    size_t segment_count;
    struct nvtx_segment *segments;
    intptr_t (*get_export)(uint32_t which); /* NULL in practice */
    const void *details;                    /* the payload extension's sizes of C types; NULL for counters */
};

/* NVTX_ABI_EXTEND_SYMBOL. It runs once for each extension and module, after the tool has attached. */
typedef int (*nvtx_extend)(struct nvtx_extension *extension);

/* One link of a chain that says more about a schema entry or a counter. */
struct nvtx_semantics {
    uint32_t size; /* of the struct that opens with this */
    uint16_t id;
    uint16_t version;
    const struct nvtx_semantics *next;
};

#endif
