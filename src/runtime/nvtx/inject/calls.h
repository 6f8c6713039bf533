/* Our callbacks, module by module, for attach.c to hand to the program. */
#ifndef LAPSE_NVTX_INJECT_CALLS_H
#define LAPSE_NVTX_INJECT_CALLS_H

#include "runtime/nvtx/abi_counters.h"

extern const struct nvtx_core_calls lapse_inject_core_calls;
extern const struct nvtx_domain_calls lapse_inject_domain_calls;
extern const struct nvtx_sync_calls lapse_inject_sync_calls;
extern const struct nvtx_cuda_calls lapse_inject_cuda_calls;
extern const struct nvtx_cudart_calls lapse_inject_cudart_calls;
extern const struct nvtx_opencl_calls lapse_inject_opencl_calls;
extern const struct nvtx_payload_calls lapse_inject_payload_calls;
extern const struct nvtx_counter_calls lapse_inject_counter_calls;

/* These two are in the domain module, and live in objects.c. */
nvtx_resource lapse_inject_create_resource(nvtx_domain domain, struct nvtx_resource_name *name);
void lapse_inject_destroy_resource(nvtx_resource handle);

/* These two are in the payload extension, and live in submit.c. */
void lapse_inject_submit(nvtx_domain domain, const struct nvtx_blob *blobs, size_t count);
void lapse_inject_submit_batch(nvtx_domain domain, const struct nvtx_event_batch *batch);

#endif
