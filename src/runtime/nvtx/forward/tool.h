/* The attached NVTX tool: its callbacks, and its names for our domains, strings and categories.
 *
 * Any callback may be NULL. The table never changes once LAPSE_GATE_FORWARD is set. */
#ifndef LAPSE_NVTX_FORWARD_TOOL_H
#define LAPSE_NVTX_FORWARD_TOOL_H

#include "runtime/annotate/forward.h"
#include "runtime/nvtx/abi_counters.h"

#include <errno.h>

struct lapse_tool {
    struct nvtx_core_calls core;
    struct nvtx_domain_calls domain;
    struct nvtx_sync_calls sync;
    struct nvtx_cuda_calls cuda;
    struct nvtx_cudart_calls cudart;
    struct nvtx_opencl_calls opencl;
    struct nvtx_payload_calls payload;
    struct nvtx_counter_calls counter;
};

extern struct lapse_tool lapse_tool;

static inline int lapse_tool_visit_begin(void)
{
    /* Acquire, paired with the release that set LAPSE_GATE_FORWARD: the table is complete. */
    (void)__atomic_load_n(&lapse_gate, __ATOMIC_ACQUIRE);
    return errno;
}

static inline void lapse_tool_visit_end(const int *saved_errno)
{
    errno = *saved_errno;
}

/* Opens every function that annotate/forward.h declares. It restores errno when the function returns. */
#define LAPSE_VISIT_TOOL() \
    __attribute__((cleanup(lapse_tool_visit_end), unused)) const int saved_errno = lapse_tool_visit_begin()

/* The tool's handle for a domain, which it is told of now if need be. The epoch is 0 if the domain is destroyed. */
struct lapse_tool_handle lapse_tool_domain(struct lapse_domain *domain);

/* The same, but the epoch is 0 unless `child` was made in the domain's present life. */
struct lapse_tool_handle lapse_tool_domain_of(const struct lapse_domain *domain, struct lapse_tool_handle child);

static inline void *lapse_tool_pointer(struct lapse_tool_handle handle)
{
    return (void *)(uintptr_t)handle.value;
}

/* Returns `handle`'s value, after setting it to what `introduce` returns if it is not from this life of the domain. */
typedef uint64_t lapse_introducer(nvtx_domain domain, const void *object);
uint64_t lapse_tool_introduce(struct lapse_tool_handle *handle, struct lapse_tool_handle domain,
                              lapse_introducer *introduce, const void *object);

nvtx_string lapse_tool_string(struct lapse_string *string, struct lapse_tool_handle domain);
void lapse_tool_category(struct lapse_category *category, struct lapse_tool_handle domain);

#endif
