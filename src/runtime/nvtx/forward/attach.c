/* Loads an NVTX tool and has it fill in our table of callbacks, as NVIDIA's headers do for each module. */
#include "runtime/nvtx/forward/tool.h"
#include "runtime/os/library.h"
#include "runtime/os/once.h"
#include "runtime/os/process.h"
#include "runtime/os/thread.h"

#include <stdatomic.h>
#include <string.h>
#include <wchar.h>

enum { MAX_SLOTS = NVTX_ABI_SLOTS(struct nvtx_core_calls) };

struct lapse_tool lapse_tool;

/* Lapse's own injection library is recognised by its file name first, since a fully static program can't load it. */
static bool is_named_as_ours(const char *path)
{
    const char *slash = strrchr(path, '/');
    return strcmp(slash ? slash + 1 : path, "liblapse-nvtx.so") == 0;
}

void *lapse_forward_load(void)
{
    static atomic_bool is_unusable; /* so that the loader is not called again, nor the warning repeated */
    LAPSE_TOOL_CALL();
    const char *path = lapse_os_setting(NVTX_ABI_TOOL_VARIABLE), *error = NULL;
    if (!path || is_unusable || is_named_as_ours(path))
        return NULL;
    void *library = lapse_os_library_open(path, NVTX_ABI_ATTACH_SYMBOL, &error);
    if (library && !lapse_os_library_find(library, LAPSE_INJECTOR_SYMBOL))
        return library;
    if (!atomic_exchange(&is_unusable, true) && !library) {
        struct lapse_os_uninterrupted saved;
        lapse_os_uninterrupted_begin(&saved);
        lapse_os_warn_prepare();
        lapse_os_warn("nothing is forwarded to the NVTX tool: %s. Correct or unset %s.",
                      error ? error : "it did not load", NVTX_ABI_TOOL_VARIABLE);
        lapse_os_uninterrupted_end(&saved);
    }
    return NULL;
}

static int get_slots(enum nvtx_module module, nvtx_function ***slots, unsigned *slot_count)
{
    static const struct {
        void *calls;
        unsigned count;
    } modules[NVTX_ABI_MODULE_END] = {
        [NVTX_ABI_MODULE_CORE] = { &lapse_tool.core, NVTX_ABI_SLOTS(lapse_tool.core) },
        [NVTX_ABI_MODULE_CUDA] = { &lapse_tool.cuda, NVTX_ABI_SLOTS(lapse_tool.cuda) },
        [NVTX_ABI_MODULE_OPENCL] = { &lapse_tool.opencl, NVTX_ABI_SLOTS(lapse_tool.opencl) },
        [NVTX_ABI_MODULE_CUDART] = { &lapse_tool.cudart, NVTX_ABI_SLOTS(lapse_tool.cudart) },
        [NVTX_ABI_MODULE_DOMAINS] = { &lapse_tool.domain, NVTX_ABI_SLOTS(lapse_tool.domain) },
        [NVTX_ABI_MODULE_SYNC] = { &lapse_tool.sync, NVTX_ABI_SLOTS(lapse_tool.sync) },
    };
    /* NVIDIA's tables end with a NULL past their count, which a tool may rely on. */
    static nvtx_function *addresses[NVTX_ABI_MODULE_END][MAX_SLOTS + 1];
    if (module < NVTX_ABI_MODULE_CORE || module >= NVTX_ABI_MODULE_END)
        return 0;
    for (unsigned slot = 1; slot < modules[module].count; slot++)
        addresses[module][slot] = (nvtx_function *)modules[module].calls + slot;
    if (slots)
        *slots = addresses[module];
    if (slot_count)
        *slot_count = modules[module].count;
    return 1;
}

static void ignore_version(uint32_t version)
{
    (void)version;
}

static const void *get_export(uint32_t which)
{
    static const struct nvtx_callbacks_export callbacks = { sizeof callbacks, get_slots };
    static const struct nvtx_versions_export versions = { sizeof versions, NVTX_ABI_VERSION, 0, ignore_version };
    if (which == NVTX_ABI_EXPORT_CALLBACKS)
        return &callbacks;
    return which == NVTX_ABI_EXPORT_VERSIONS ? &versions : NULL;
}

#define LAYOUT(type)                 \
    {                                \
        sizeof(type), _Alignof(type) \
    }

/* What the payload extension tells a tool of C's types, indexed by `enum nvtx_type`. The first row is the table's. */
static const uint16_t type_layouts[NVTX_ABI_TYPE_CHAR32 + 1][2] = {
    { NVTX_ABI_TYPE_CHAR32 + 1, sizeof type_layouts[0] },
    /* clang-format off */
    LAYOUT(char), LAYOUT(unsigned char), LAYOUT(short), LAYOUT(unsigned short), LAYOUT(int), LAYOUT(unsigned),
    LAYOUT(long), LAYOUT(unsigned long), LAYOUT(long long), LAYOUT(unsigned long long),
    LAYOUT(int8_t), LAYOUT(uint8_t), LAYOUT(int16_t), LAYOUT(uint16_t), LAYOUT(int32_t), LAYOUT(uint32_t),
    LAYOUT(int64_t), LAYOUT(uint64_t), LAYOUT(float), LAYOUT(double), LAYOUT(long double),
    LAYOUT(size_t), LAYOUT(void *), LAYOUT(wchar_t), LAYOUT(uint8_t), LAYOUT(uint16_t), LAYOUT(uint32_t),
    /* clang-format on */
};

/* `slots` has static storage, in case the tool keeps its address. Values up to LAST_STATE are NVTX's initialisation
 * states. */
static void offer(nvtx_extend extend, struct nvtx_extension extension, intptr_t *slots, void *calls, size_t calls_bytes)
{
    enum { LAST_STATE = 4 };
    struct nvtx_segment segment = { .slot_count = NVTX_ABI_EXTENSION_SLOTS, .slots = slots };
    extension.version = NVTX_ABI_VERSION;
    extension.size = sizeof extension;
    extension.segment_count = 1;
    extension.segments = &segment;
    if (!extend(&extension))
        return;
    for (size_t i = 0; i < calls_bytes / sizeof *slots; i++) {
        if ((uintptr_t)slots[i] > LAST_STATE)
            memcpy((char *)calls + i * sizeof *slots, &slots[i], sizeof *slots);
    }
}

bool lapse_forward_attach(void *library)
{
    static intptr_t payload_slots[NVTX_ABI_EXTENSION_SLOTS], counter_slots[NVTX_ABI_EXTENSION_SLOTS];
    nvtx_attach attach = (nvtx_attach)lapse_os_library_find(library, NVTX_ABI_ATTACH_SYMBOL);
    if (!attach || !attach(get_export))
        return false;
    lapse_os_recursive_lock_prepare();
    nvtx_extend extend = (nvtx_extend)lapse_os_library_find(library, NVTX_ABI_EXTEND_SYMBOL);
    if (extend) {
        struct nvtx_extension payload = { .id = NVTX_ABI_EXTENSION_PAYLOAD,
                                          .revision = NVTX_ABI_PAYLOAD_REVISION,
                                          .details = type_layouts };
        struct nvtx_extension counters = { .id = NVTX_ABI_EXTENSION_COUNTERS, .revision = NVTX_ABI_COUNTERS_REVISION };
        offer(extend, payload, payload_slots, &lapse_tool.payload, sizeof lapse_tool.payload);
        offer(extend, counters, counter_slots, &lapse_tool.counter, sizeof lapse_tool.counter);
    }
    return true;
}
