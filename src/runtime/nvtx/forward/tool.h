/* The attached NVTX tool: its callbacks, and its names for our domains, strings and categories.
 *
 * Any callback may be NULL. The table never changes once LAPSE_GATE_FORWARD is set. */
#ifndef LAPSE_NVTX_FORWARD_TOOL_H
#define LAPSE_NVTX_FORWARD_TOOL_H

#include "runtime/nvtx/abi_counters.h"
#include "runtime/nvtx/forward/forward.h"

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

static inline int lapse_tool_call_begin(void)
{
    /* Acquire, paired with the release that set LAPSE_GATE_FORWARD: the table is complete. */
    (void)__atomic_load_n(&lapse_gate, __ATOMIC_ACQUIRE);
    return errno;
}

static inline void lapse_tool_call_end(const int *saved_errno)
{
    errno = *saved_errno;
}

/* The first statement of each function that calls the tool. It restores errno when the function returns. */
#define LAPSE_TOOL_CALL() \
    __attribute__((cleanup(lapse_tool_call_end), unused)) const int saved_errno = lapse_tool_call_begin()

/* The tool's handle for a domain, which is created there if need be. The generation is 0 if it is destroyed. */
struct lapse_tool_handle lapse_tool_domain(struct lapse_domain *domain);

/* The same, but the generation is 0 unless `child` is of the domain's present generation. */
struct lapse_tool_handle lapse_tool_domain_of(const struct lapse_domain *domain, struct lapse_tool_handle child);

static inline void *lapse_tool_pointer(struct lapse_tool_handle handle)
{
    return (void *)(uintptr_t)handle.value;
}

/* Returns `handle`'s value, after setting it to what `registrar` returns if it is not of the domain's generation. */
typedef uint64_t lapse_tool_registrar(nvtx_domain domain, const void *object);
uint64_t lapse_tool_register_once(struct lapse_tool_handle *handle, struct lapse_tool_handle domain,
                                  lapse_tool_registrar *registrar, const void *object);

nvtx_string lapse_tool_string(struct lapse_string *string, struct lapse_tool_handle domain);
void lapse_tool_category(struct lapse_category *category, struct lapse_tool_handle domain);

#endif
