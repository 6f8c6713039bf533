/* The callbacks that name CUDA and OpenCL objects. Each records a resource in the global domain. */
#include "runtime/nvtx/inject/calls.h"
#include "runtime/nvtx/inject/event.h"

static void name_object(enum nvtx_resource_type type, uint64_t id, int32_t tag, union nvtx_message name)
{
    LAPSE_SCRATCH(scratch);
    struct lapse_event event = lapse_event_of_message(lapse_inject_domain(NULL), tag, name, &scratch);
    lapse_record_resource(&event, type, id, false);
}

#define DEFINE_NAMERS(KIND, object_type)                                                  \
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

#define NAMERS(KIND)                             \
    {                                            \
        name_##KIND##_narrow, name_##KIND##_wide \
    }

DEFINE_NAMERS(CUDA_DEVICE, int)
DEFINE_NAMERS(CUDA_CONTEXT, void *)
DEFINE_NAMERS(CUDA_STREAM, void *)
DEFINE_NAMERS(CUDA_EVENT, void *)

const struct nvtx_cuda_calls lapse_inject_cuda_calls = {
    .device = NAMERS(CUDA_DEVICE),
    .context = NAMERS(CUDA_CONTEXT),
    .stream = NAMERS(CUDA_STREAM),
    .event = NAMERS(CUDA_EVENT),
};

DEFINE_NAMERS(CUDART_DEVICE, int)
DEFINE_NAMERS(CUDART_STREAM, void *)
DEFINE_NAMERS(CUDART_EVENT, void *)

const struct nvtx_cudart_calls lapse_inject_cudart_calls = {
    .device = NAMERS(CUDART_DEVICE),
    .stream = NAMERS(CUDART_STREAM),
    .event = NAMERS(CUDART_EVENT),
};

DEFINE_NAMERS(OPENCL_DEVICE, void *)
DEFINE_NAMERS(OPENCL_CONTEXT, void *)
DEFINE_NAMERS(OPENCL_QUEUE, void *)
DEFINE_NAMERS(OPENCL_MEMORY, void *)
DEFINE_NAMERS(OPENCL_SAMPLER, void *)
DEFINE_NAMERS(OPENCL_PROGRAM, void *)
DEFINE_NAMERS(OPENCL_EVENT, void *)

const struct nvtx_opencl_calls lapse_inject_opencl_calls = {
    .device = NAMERS(OPENCL_DEVICE),
    .context = NAMERS(OPENCL_CONTEXT),
    .queue = NAMERS(OPENCL_QUEUE),
    .memory = NAMERS(OPENCL_MEMORY),
    .sampler = NAMERS(OPENCL_SAMPLER),
    .program = NAMERS(OPENCL_PROGRAM),
    .event = NAMERS(OPENCL_EVENT),
};
