/* NVTX's scopes, which say what a counter or a deferred event belongs to, such as a device. They have nothing to do
 * with Lapse's timed scopes. A trace knows one by its path, such as "GPU[0]/queue[3]". */
#ifndef LAPSE_NVTX_INJECT_SCOPES_H
#define LAPSE_NVTX_INJECT_SCOPES_H

#include "runtime/nvtx/abi_payload.h"
#include "runtime/nvtx/inject/names.h"

/* Returns the id, or 0. If an id is chosen twice, the first path keeps it. */
uint64_t lapse_inject_register_scope(nvtx_domain domain, const struct nvtx_scope *scope);

/* The label of a registered scope's path, or 0 for an empty path or a predefined scope. An unknown id is counted, and
 * so is a part of the processor. */
lapse_label lapse_inject_scope_path(struct lapse_event_domain target, uint64_t id);

/* 0 unless the scope was registered. */
uint64_t lapse_inject_scope_parent(struct lapse_event_domain target, uint64_t id);

static inline bool lapse_inject_scope_is_thread(uint64_t id)
{
    return id == NVTX_ABI_SCOPE_THREAD || id == NVTX_ABI_SCOPE_INNERMOST_SOFTWARE;
}

/* The label of "process[1]/thread[2]", less the part for a number that is 0. */
lapse_label lapse_inject_thread_path(struct lapse_event_domain target, uint64_t process, uint64_t thread);

#endif
