/* The callbacks that name CUDA and OpenCL objects. Each records a resource in the global domain. */
#include "runtime/nvtx/inject/calls.h"
#include "runtime/nvtx/inject/event.h"

static void name_object(enum nvtx_resource_type type, uint64_t id, int32_t tag, union nvtx_message name)
{
    LAPSE_SCRATCH(scratch);
    struct lapse_event event = lapse_event_of_message(lapse_inject_domain(NULL), tag, name, &scratch);
    lapse_record_resource(&event, type, id, false);
}

#define DEFINE_NAMERS(KIND, object_type, member)                                          \
    static void name_##KIND##_narrow(object_type object, const char *name)                \
    {                                                                                     \
        name_object(NVTX_ABI_RESOURCE_##KIND, (uintptr_t)object, NVTX_ABI_MESSAGE_NARROW, \
                    (union nvtx_message){ .narrow = name });                              \
    }                                                                                     \
    static void name_##KIND##_wide(object_type object, const wchar_t *name)               \
    {                                                                                     \
        name_object(NVTX_ABI_RESOURCE_##KIND, (uintptr_t)object, NVTX_ABI_MESSAGE_WIDE,   \
                    (union nvtx_message){ .wide = name });                                \
    }

#define NAMERS(KIND, object_type, member) .member = { name_##KIND##_narrow, name_##KIND##_wide },

/* clang-format off */
#define CUDA(OBJECT) \
    OBJECT(CUDA_DEVICE, int, device) OBJECT(CUDA_CONTEXT, void *, context) OBJECT(CUDA_STREAM, void *, stream) \
    OBJECT(CUDA_EVENT, void *, event)
#define CUDART(OBJECT) \
    OBJECT(CUDART_DEVICE, int, device) OBJECT(CUDART_STREAM, void *, stream) OBJECT(CUDART_EVENT, void *, event)
#define OPENCL(OBJECT) \
    OBJECT(OPENCL_DEVICE, void *, device) OBJECT(OPENCL_CONTEXT, void *, context) OBJECT(OPENCL_QUEUE, void *, queue) \
    OBJECT(OPENCL_MEMORY, void *, memory) OBJECT(OPENCL_SAMPLER, void *, sampler) \
    OBJECT(OPENCL_PROGRAM, void *, program) OBJECT(OPENCL_EVENT, void *, event)
/* clang-format on */

CUDA(DEFINE_NAMERS)
CUDART(DEFINE_NAMERS)
OPENCL(DEFINE_NAMERS)

const struct nvtx_cuda_calls lapse_inject_cuda_calls = { CUDA(NAMERS) };
const struct nvtx_cudart_calls lapse_inject_cudart_calls = { CUDART(NAMERS) };
const struct nvtx_opencl_calls lapse_inject_opencl_calls = { OPENCL(NAMERS) };
