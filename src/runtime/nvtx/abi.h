/* The binary contract between a program that emits NVTX and the tool that listens: attaching, and the 64 callbacks.
 * Declared here so that building Lapse needs no NVIDIA package; tests/nvtx/ holds it against the real headers.
 *
 * Each module of callbacks is a struct whose members lie in slot order, so it is also an array of nvtx_function. */
#ifndef LAPSE_NVTX_ABI_H
#define LAPSE_NVTX_ABI_H

#include <stddef.h>
#include <stdint.h>

#define NVTX_ABI_VERSION 3

/* The variable that names the tool's library, and what that library exports. */
#define NVTX_ABI_TOOL_VARIABLE (sizeof(void *) == 4 ? "NVTX_INJECTION32_PATH" : "NVTX_INJECTION64_PATH")
#define NVTX_ABI_ATTACH_SYMBOL "InitializeInjectionNvtx2"
#define NVTX_ABI_EXTEND_SYMBOL "InitializeInjectionNvtxExtension"

/* Only Lapse's own injection library exports this. Forwarding to it would record everything twice. */
#define LAPSE_INJECTOR_SYMBOL "lapse_nvtx_injector"

/* Handles are the tool's to choose, and never NULL. A NULL domain is the global one. */
typedef struct nvtx_domain_handle *nvtx_domain;
typedef struct nvtx_string_handle *nvtx_string;
typedef struct nvtx_resource_handle *nvtx_resource;
typedef struct nvtx_lock_handle *nvtx_lock;

enum nvtx_color_tag { NVTX_ABI_COLOR_NONE, NVTX_ABI_COLOR_ARGB };

enum nvtx_message_tag {
    NVTX_ABI_MESSAGE_NONE,
    NVTX_ABI_MESSAGE_NARROW,
    NVTX_ABI_MESSAGE_WIDE,
    NVTX_ABI_MESSAGE_REGISTERED,
};

enum nvtx_payload_tag {
    NVTX_ABI_PAYLOAD_NONE,
    NVTX_ABI_PAYLOAD_U64,
    NVTX_ABI_PAYLOAD_I64,
    NVTX_ABI_PAYLOAD_F64,
    NVTX_ABI_PAYLOAD_U32,
    NVTX_ABI_PAYLOAD_I32,
    NVTX_ABI_PAYLOAD_F32,
    NVTX_ABI_PAYLOAD_BLOBS = (int32_t)0xDFBD0009, /* `u64` is the address of `blob_count` of struct nvtx_blob */
};

union nvtx_message {
    const char *narrow;
    const wchar_t *wide;
    nvtx_string registered;
};

union nvtx_payload {
    uint64_t u64;
    int64_t i64;
    double f64;
    uint32_t u32;
    int32_t i32;
    float f32;
};

/* In these three, `version` is NVTX_ABI_VERSION, and `size` is how much of the struct the caller has. */
struct nvtx_event {
    uint16_t version;
    uint16_t size;
    uint32_t category; /* 0 is none */
    int32_t color_tag;
    uint32_t color;
    int32_t payload_tag;
    int32_t blob_count;
    union nvtx_payload payload;
    int32_t message_tag;
    union nvtx_message message;
};

struct nvtx_resource_name {
    uint16_t version;
    uint16_t size;
    int32_t type; /* an `enum nvtx_resource_type` */
    union {
        const void *pointer;
        uint64_t number;
    } id;
    int32_t message_tag;
    union nvtx_message message;
};

struct nvtx_lock_name {
    uint16_t version;
    uint16_t size;
    int32_t message_tag;
    union nvtx_message message;
};

/* A class in the upper half, and an index in the lower. */
enum nvtx_resource_type {
    NVTX_ABI_RESOURCE_POINTER = 1 << 16 | 1,
    NVTX_ABI_RESOURCE_HANDLE,
    NVTX_ABI_RESOURCE_NATIVE_THREAD,
    NVTX_ABI_RESOURCE_POSIX_THREAD,
    NVTX_ABI_RESOURCE_MUTEX = 3 << 16 | 1,
    NVTX_ABI_RESOURCE_CONDITION,
    NVTX_ABI_RESOURCE_RWLOCK,
    NVTX_ABI_RESOURCE_BARRIER,
    NVTX_ABI_RESOURCE_SPINLOCK,
    NVTX_ABI_RESOURCE_ONCE,
    NVTX_ABI_RESOURCE_CUDA_DEVICE = 4 << 16 | 1,
    NVTX_ABI_RESOURCE_CUDA_CONTEXT,
    NVTX_ABI_RESOURCE_CUDA_STREAM,
    NVTX_ABI_RESOURCE_CUDA_EVENT,
    NVTX_ABI_RESOURCE_CUDART_DEVICE = 5 << 16, /* the one class that counts from 0 */
    NVTX_ABI_RESOURCE_CUDART_STREAM,
    NVTX_ABI_RESOURCE_CUDART_EVENT,
    NVTX_ABI_RESOURCE_OPENCL_DEVICE = 6 << 16 | 1,
    NVTX_ABI_RESOURCE_OPENCL_CONTEXT,
    NVTX_ABI_RESOURCE_OPENCL_QUEUE,
    NVTX_ABI_RESOURCE_OPENCL_MEMORY,
    NVTX_ABI_RESOURCE_OPENCL_SAMPLER,
    NVTX_ABI_RESOURCE_OPENCL_PROGRAM,
    NVTX_ABI_RESOURCE_OPENCL_EVENT,
};

typedef void (*nvtx_function)(void);

/* How many slots a struct of callbacks has. In the six modules below that counts slot 0, which is never used. */
#define NVTX_ABI_SLOTS(callbacks) (sizeof(callbacks) / sizeof(nvtx_function))

enum nvtx_module {
    NVTX_ABI_MODULE_CORE = 1,
    NVTX_ABI_MODULE_CUDA,
    NVTX_ABI_MODULE_OPENCL,
    NVTX_ABI_MODULE_CUDART,
    NVTX_ABI_MODULE_DOMAINS,
    NVTX_ABI_MODULE_SYNC,
    NVTX_ABI_MODULE_END,
};

/* A push returns the zero-based level that it opened and a pop the one that it closed, or either is negative. */
struct nvtx_core_calls {
    nvtx_function unused;
    void (*mark)(const struct nvtx_event *event);
    void (*mark_narrow)(const char *message);
    void (*mark_wide)(const wchar_t *message);
    uint64_t (*start)(const struct nvtx_event *event);
    uint64_t (*start_narrow)(const char *message);
    uint64_t (*start_wide)(const wchar_t *message);
    void (*end)(uint64_t range);
    int (*push)(const struct nvtx_event *event);
    int (*push_narrow)(const char *message);
    int (*push_wide)(const wchar_t *message);
    int (*pop)(void);
    void (*category_narrow)(uint32_t category, const char *name);
    void (*category_wide)(uint32_t category, const wchar_t *name);
    void (*thread_narrow)(uint32_t kernel_id, const char *name);
    void (*thread_wide)(uint32_t kernel_id, const wchar_t *name);
};

struct nvtx_domain_calls {
    nvtx_function unused;
    void (*mark)(nvtx_domain domain, const struct nvtx_event *event);
    uint64_t (*start)(nvtx_domain domain, const struct nvtx_event *event);
    void (*end)(nvtx_domain domain, uint64_t range);
    int (*push)(nvtx_domain domain, const struct nvtx_event *event);
    int (*pop)(nvtx_domain domain);
    nvtx_resource (*resource_create)(nvtx_domain domain, struct nvtx_resource_name *name);
    void (*resource_destroy)(nvtx_resource resource);
    void (*category_narrow)(nvtx_domain domain, uint32_t category, const char *name);
    void (*category_wide)(nvtx_domain domain, uint32_t category, const wchar_t *name);
    nvtx_string (*register_narrow)(nvtx_domain domain, const char *text);
    nvtx_string (*register_wide)(nvtx_domain domain, const wchar_t *text);
    nvtx_domain (*create_narrow)(const char *name);
    nvtx_domain (*create_wide)(const wchar_t *name);
    void (*destroy)(nvtx_domain domain);
    void (*initialize)(const void *reserved);
};

struct nvtx_sync_calls {
    nvtx_function unused;
    nvtx_lock (*create)(nvtx_domain domain, const struct nvtx_lock_name *name);
    void (*destroy)(nvtx_lock lock);
    void (*acquire_start)(nvtx_lock lock);
    void (*acquire_failed)(nvtx_lock lock);
    void (*acquire_success)(nvtx_lock lock);
    void (*releasing)(nvtx_lock lock);
};

/* The two slots that name one kind of object, which is known by a number or by a pointer. */
struct nvtx_number_namers {
    void (*narrow)(int object, const char *name);
    void (*wide)(int object, const wchar_t *name);
};

struct nvtx_pointer_namers {
    void (*narrow)(void *object, const char *name);
    void (*wide)(void *object, const wchar_t *name);
};

struct nvtx_cuda_calls {
    nvtx_function unused;
    struct nvtx_number_namers device;
    struct nvtx_pointer_namers context, stream, event;
};

struct nvtx_cudart_calls {
    nvtx_function unused;
    struct nvtx_number_namers device;
    struct nvtx_pointer_namers stream, event;
};

struct nvtx_opencl_calls {
    nvtx_function unused;
    struct nvtx_pointer_namers device, context, queue, memory, sampler, program, event;
};

/* What the program offers to a tool that is attaching. Each table opens with its own size. */
enum nvtx_export { NVTX_ABI_EXPORT_CALLBACKS = 1, NVTX_ABI_EXPORT_VERSIONS = 3 };

struct nvtx_callbacks_export {
    size_t size;
    /* Gives the address of each of the module's slots, which is NULL for slot 0. Returns 0 for an unknown module. */
    int (*get_slots)(enum nvtx_module module, nvtx_function ***slots, unsigned *slot_count);
};

struct nvtx_versions_export {
    size_t size;
    uint32_t program_version;
    uint32_t reserved;
    void (*set_tool_version)(uint32_t version);
};

typedef const void *(*nvtx_get_export)(uint32_t which);

/* NVTX_ABI_ATTACH_SYMBOL. It runs once for each module of the program, and returns 0 to have the tool unloaded. */
typedef int (*nvtx_attach)(nvtx_get_export get_export);

#endif
