/* Forwards the names of threads and resources, and the steps of locks. */
#include "runtime/nvtx/forward/message.h"
#include "runtime/os/process.h"
#include "runtime/os/thread.h"

uint64_t lapse_forward_random(void)
{
    LAPSE_TOOL_CALL();
    return lapse_os_random();
}

void lapse_forward_thread_name(uint32_t kernel_id, const char *name)
{
    LAPSE_TOOL_CALL();
    if (lapse_tool.core.thread_narrow)
        lapse_tool.core.thread_narrow(kernel_id ? kernel_id : lapse_os_thread_id(), name);
}

struct lapse_tool_handle lapse_forward_resource_name(const struct lapse_annotation *name, uint32_t type, uint64_t id)
{
    LAPSE_TOOL_CALL();
    struct lapse_tool_handle domain = lapse_tool_domain(name->domain);
    if (!domain.generation || !lapse_tool.domain.resource_create)
        return (struct lapse_tool_handle){ 0 };
    LAPSE_SCRATCH(text);
    struct nvtx_resource_name resource = {
        .version = NVTX_ABI_VERSION, .size = sizeof resource, .type = (int32_t)type, .id.number = id
    };
    resource.message_tag = lapse_message_fill(&resource.message, name, domain, &text);
    nvtx_resource created = lapse_tool.domain.resource_create(lapse_tool_pointer(domain), &resource);
    return (struct lapse_tool_handle){ (uintptr_t)created, domain.generation };
}

void lapse_forward_resource_release(struct lapse_domain *domain, struct lapse_tool_handle resource)
{
    LAPSE_TOOL_CALL();
    if (lapse_tool_domain_of(domain, resource).generation && lapse_tool.domain.resource_destroy)
        lapse_tool.domain.resource_destroy(lapse_tool_pointer(resource));
}

static const struct nvtx_pointer_namers *pointer_namers(uint32_t type)
{
    switch (type) {
    case NVTX_ABI_RESOURCE_CUDA_CONTEXT:
        return &lapse_tool.cuda.context;
    case NVTX_ABI_RESOURCE_CUDA_STREAM:
        return &lapse_tool.cuda.stream;
    case NVTX_ABI_RESOURCE_CUDA_EVENT:
        return &lapse_tool.cuda.event;
    case NVTX_ABI_RESOURCE_CUDART_STREAM:
        return &lapse_tool.cudart.stream;
    default:
        return &lapse_tool.cudart.event;
    }
}

void lapse_forward_cuda_name(const struct lapse_annotation *name, uint32_t type, uint64_t id)
{
    LAPSE_TOOL_CALL();
    LAPSE_SCRATCH(scratch);
    const char *text = lapse_message_text(&name->event, &scratch);
    if (type == NVTX_ABI_RESOURCE_CUDA_DEVICE || type == NVTX_ABI_RESOURCE_CUDART_DEVICE) {
        const struct nvtx_number_namers *namers =
            type == NVTX_ABI_RESOURCE_CUDA_DEVICE ? &lapse_tool.cuda.device : &lapse_tool.cudart.device;
        if (namers->narrow)
            namers->narrow((int)id, text);
    } else if (pointer_namers(type)->narrow) {
        pointer_namers(type)->narrow((void *)(uintptr_t)id, text);
    }
}

struct lapse_tool_handle lapse_forward_lock_create(const struct lapse_annotation *name)
{
    LAPSE_TOOL_CALL();
    struct lapse_tool_handle domain = lapse_tool_domain(name->domain);
    if (!domain.generation || !lapse_tool.sync.create)
        return (struct lapse_tool_handle){ 0 };
    LAPSE_SCRATCH(text);
    struct nvtx_lock_name lock = { .version = NVTX_ABI_VERSION, .size = sizeof lock };
    lock.message_tag = lapse_message_fill(&lock.message, name, domain, &text);
    nvtx_lock created = lapse_tool.sync.create(lapse_tool_pointer(domain), &lock);
    return (struct lapse_tool_handle){ (uintptr_t)created, domain.generation };
}

void lapse_forward_lock_step(struct lapse_domain *domain, struct lapse_tool_handle lock, enum lapse_lock_step step)
{
    LAPSE_TOOL_CALL();
    void (*const callbacks[])(nvtx_lock) = {
        [LAPSE_STEP_ACQUIRE_START] = lapse_tool.sync.acquire_start,
        [LAPSE_STEP_FAILED] = lapse_tool.sync.acquire_failed,
        [LAPSE_STEP_SUCCESS] = lapse_tool.sync.acquire_success,
        [LAPSE_STEP_RELEASING] = lapse_tool.sync.releasing,
        [LAPSE_STEP_DESTROY] = lapse_tool.sync.destroy,
    };
    if (lapse_tool_domain_of(domain, lock).generation && callbacks[step])
        callbacks[step](lapse_tool_pointer(lock));
}
