/* NVTX's counters extension. A counter is one number, or a group of them that a payload schema describes. */
#ifndef LAPSE_NVTX_ABI_COUNTERS_H
#define LAPSE_NVTX_ABI_COUNTERS_H

#include "runtime/nvtx/abi_payload.h"

#define NVTX_ABI_COUNTERS_REVISION 0x0102

struct nvtx_counter {
    size_t size;
    uint64_t schema; /* an `enum nvtx_type` that is a number, or a registered schema */
    const char *name;
    const char *description;
    uint64_t scope;
    const struct nvtx_semantics *semantics;
    uint64_t id; /* 0 has the tool choose */
};

#define NVTX_ABI_COUNTER_SEMANTICS_ID 5
#define NVTX_ABI_COUNTER_SEMANTICS_VERSION 2

enum nvtx_counter_flag {
    NVTX_ABI_COUNTER_NORMALIZED = 1 << 1, /* the largest value of its integer type stands for 1 */
    NVTX_ABI_COUNTER_LIMITS = 3 << 2,
    NVTX_ABI_COUNTER_ABSOLUTE = 1 << 4,
    NVTX_ABI_COUNTER_DELTA = 2 << 4,
    NVTX_ABI_COUNTER_SINCE_START = 3 << 4,
    NVTX_ABI_COUNTER_VALUE_MASK = 3 << 4,
    NVTX_ABI_COUNTER_UNTIL_NEXT = 3 << 8, /* a sample holds until the next, rather than by another interpolation */
    NVTX_ABI_COUNTER_INTERPOLATION_MASK = 7 << 8,
};

struct nvtx_counter_semantics {
    struct nvtx_semantics header;
    uint64_t flags;
    const char *unit;
    uint64_t scale_numerator;
    uint64_t scale_denominator;
    int64_t limit_tag;
    union nvtx_payload minimum, maximum;
};

/* Why a sample comes with no value. */
enum nvtx_sample_reason { NVTX_ABI_SAMPLE_ZERO, NVTX_ABI_SAMPLE_UNCHANGED, NVTX_ABI_SAMPLE_UNAVAILABLE };

/* With one of these in a batch's flags, its time stamps are just the first or the last, and then the step. */
#define NVTX_ABI_BATCH_FROM_FIRST (UINT64_C(1) << 32)
#define NVTX_ABI_BATCH_UP_TO_LAST (UINT64_C(2) << 32)

struct nvtx_counter_batch {
    uint64_t counter;
    const void *samples;
    size_t samples_size;
    uint64_t flags;
    const int64_t *timestamps;
    size_t timestamps_size;
};

struct nvtx_counter_calls {
    uint64_t (*register_counter)(nvtx_domain domain, const struct nvtx_counter *counter);
    void (*sample_i64)(nvtx_domain domain, uint64_t counter, int64_t value);
    void (*sample_f64)(nvtx_domain domain, uint64_t counter, double value);
    void (*sample)(nvtx_domain domain, uint64_t counter, const void *data, size_t size);
    void (*sample_nothing)(nvtx_domain domain, uint64_t counter, uint8_t reason);
    void (*submit_batch)(nvtx_domain domain, const struct nvtx_counter_batch *batch);
};

#endif
