/* The injection library's entry points. NVTX calls them once for each executable and shared library of the program,
 * perhaps on several threads at once.
 *
 * Until a slot is filled, a call through it waits for this attach to finish, and in the child of a fork would wait for
 * ever. So forks are held from when this library is loaded until it has attached, and during each later attach: an
 * extension's first call attaches the core before the extension. In case a fork comes all the same, the slots are
 * filled first, and the recorder, which may be slow to start, starts after that. A callback that comes in between finds
 * no domain ready, and so starts the recorder or waits for it: see names.c. */
#include "runtime/nvtx/inject/calls.h"
#include "runtime/nvtx/inject/clocks.h"
#include "runtime/os/once.h"
#include "runtime/record/events.h"

#include <string.h>

/* Marks this library as Lapse's own, so that liblapse never forwards to it: see LAPSE_INJECTOR_SYMBOL. */
LAPSE_API const char lapse_nvtx_injector[] = LAPSE_RELEASE;

__attribute__((constructor)) static void hold_forks_until_attached(void)
{
    lapse_os_forks_hold();
}

struct module {
    const void *calls;
    size_t slot_count;
};

#define MODULE(calls)                   \
    {                                   \
        &(calls), NVTX_ABI_SLOTS(calls) \
    }

static const struct module modules[NVTX_ABI_MODULE_END] = {
    [NVTX_ABI_MODULE_CORE] = MODULE(lapse_inject_core_calls),
    [NVTX_ABI_MODULE_CUDA] = MODULE(lapse_inject_cuda_calls),
    [NVTX_ABI_MODULE_OPENCL] = MODULE(lapse_inject_opencl_calls),
    [NVTX_ABI_MODULE_CUDART] = MODULE(lapse_inject_cudart_calls),
    [NVTX_ABI_MODULE_DOMAINS] = MODULE(lapse_inject_domain_calls),
    [NVTX_ABI_MODULE_SYNC] = MODULE(lapse_inject_sync_calls),
};

static nvtx_function callback(const struct module *module, size_t slot)
{
    nvtx_function function = NULL;
    if (slot < module->slot_count)
        memcpy(&function, (const char *)module->calls + slot * sizeof function, sizeof function);
    return function;
}

/* Older programs have fewer modules and shorter tables, and newer ones may have longer. */
static void fill_slots(const struct nvtx_callbacks_export *callbacks, enum nvtx_module id)
{
    nvtx_function **slots = NULL;
    unsigned slot_count = 0;
    if (!callbacks->get_slots(id, &slots, &slot_count) || !slots)
        return;
    for (unsigned slot = 0; slot < slot_count; slot++)
        if (callback(&modules[id], slot) && slots[slot])
            *slots[slot] = callback(&modules[id], slot);
}

LAPSE_API int InitializeInjectionNvtx2(nvtx_get_export get_export)
{
    const struct nvtx_callbacks_export *callbacks = get_export ? get_export(NVTX_ABI_EXPORT_CALLBACKS) : NULL;
    if (!callbacks || callbacks->size < sizeof *callbacks || !callbacks->get_slots)
        return 0;

    lapse_os_forks_hold();
    const struct nvtx_versions_export *versions = get_export(NVTX_ABI_EXPORT_VERSIONS);
    if (versions && versions->size >= sizeof *versions && versions->set_tool_version)
        versions->set_tool_version(NVTX_ABI_VERSION);
    for (enum nvtx_module id = NVTX_ABI_MODULE_CORE; id < NVTX_ABI_MODULE_END; id++)
        fill_slots(callbacks, id);
    lapse_record_resolve();
    lapse_os_forks_release();
    return 1;
}

static struct module module_of(const struct nvtx_extension *extension)
{
    unsigned layout = extension->revision >> 8;
    if (extension->id == NVTX_ABI_EXTENSION_PAYLOAD && layout == NVTX_ABI_PAYLOAD_REVISION >> 8)
        return (struct module)MODULE(lapse_inject_payload_calls);
    if (extension->id == NVTX_ABI_EXTENSION_COUNTERS && layout == NVTX_ABI_COUNTERS_REVISION >> 8)
        return (struct module)MODULE(lapse_inject_counter_calls);
    return (struct module){ 0 };
}

/* Stands in for each function of the memory extension. Those that return anything return NULL when there is no tool. */
static void *count_unsupported(void)
{
    lapse_record_resolve();
    lapse_record_mistake(LAPSE_MISTAKE_UNSUPPORTED);
    return NULL;
}

/* An extension that we don't know is counted once, and accepted with no slot filled: a refusal would silence all of
 * Python's NVTX. */
LAPSE_API int InitializeInjectionNvtxExtension(struct nvtx_extension *extension)
{
    if (!extension || extension->size < offsetof(struct nvtx_extension, get_export))
        return 0;

    lapse_os_forks_hold();
    struct module module = module_of(extension);
    const struct nvtx_segment *segment = extension->segment_count ? extension->segments : NULL;
    bool is_memory = extension->id == NVTX_ABI_EXTENSION_MEMORY;
    for (size_t slot = 0; segment && segment->slots && slot < segment->slot_count; slot++)
        if (is_memory || callback(&module, slot))
            segment->slots[slot] = is_memory ? (intptr_t)count_unsupported : (intptr_t)callback(&module, slot);
    lapse_record_resolve();
    if (module.calls)
        lapse_inject_clocks_prepare();
    else if (!is_memory)
        count_unsupported();
    lapse_os_forks_release();
    return 1;
}
