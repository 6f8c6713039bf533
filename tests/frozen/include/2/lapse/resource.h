/* Gives names to the program's objects. Include <lapse/lapse.h> instead.
 *
 *     lapse_resource name = lapse_resource_name(domain, lapse_object_mutex(&queue_mutex), "queue");
 *
 * An object is known by its address or number alone, and is never touched. */
#ifndef LAPSE_RESOURCE_H
#define LAPSE_RESOURCE_H

#include <lapse/attributes.h>

#if __STDC_HOSTED__
#include <pthread.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* NVTX's numbers for them. */
enum lapse_object_type {
    LAPSE_OBJECT_POINTER = 0x10001,
    LAPSE_OBJECT_HANDLE,
    LAPSE_OBJECT_NATIVE_THREAD,
    LAPSE_OBJECT_POSIX_THREAD,
    LAPSE_OBJECT_MUTEX = 0x30001,
    LAPSE_OBJECT_CONDITION,
    LAPSE_OBJECT_RWLOCK,
    LAPSE_OBJECT_BARRIER,
    LAPSE_OBJECT_SPINLOCK,
    LAPSE_OBJECT_ONCE,
    LAPSE_OBJECT_CUDA_DEVICE = 0x40001,
    LAPSE_OBJECT_CUDA_CONTEXT,
    LAPSE_OBJECT_CUDA_STREAM,
    LAPSE_OBJECT_CUDA_EVENT,
    LAPSE_OBJECT_CUDART_DEVICE = 0x50000,
    LAPSE_OBJECT_CUDART_STREAM,
    LAPSE_OBJECT_CUDART_EVENT
};

/* What is named. The lapse_object_* functions make one, and have the compiler check the type. */
typedef struct lapse_object {
    uint32_t type; /* an `enum lapse_object_type` */
    uint64_t id;
} lapse_object;

/* A name that has been given. All zero is none, which is what is given while nobody listens. */
typedef struct lapse_resource {
    uint64_t id;
} lapse_resource;

/* The exported twins of the inline functions below. */
LAPSE_API lapse_resource lapse_emit_resource_name_with(lapse_domain *domain, lapse_object object,
                                                       const struct lapse_attributes *attributes);
LAPSE_API void lapse_emit_resource_release(lapse_resource resource);
LAPSE_API void lapse_emit_cuda_name_with(lapse_object object, const struct lapse_attributes *attributes);

/* Of the attributes, only the message is used. */
static inline lapse_resource lapse_resource_name_with(lapse_domain *domain, lapse_object object,
                                                      const struct lapse_attributes *attributes)
{
    lapse_resource none = { 0 };
    return lapse_is_listening() ? lapse_emit_resource_name_with(domain, object, attributes) : none;
}

static inline lapse_resource lapse_resource_name(lapse_domain *domain, lapse_object object, const char *name)
{
    lapse_resource none = { 0 };
    return lapse_is_listening() ? lapse_emit_resource_name_with(domain, object, LAPSE_ATTRIBUTES_AT_(.message = name))
                                : none;
}

/* Call it before the object's address or number is used for another. */
static inline void lapse_resource_release(lapse_resource resource)
{
    if (resource.id)
        lapse_emit_resource_release(resource);
}

/* After an error `*resource` is none. */
LAPSE_API int lapse_try_resource_name(lapse_domain *domain, lapse_object object,
                                      const struct lapse_attributes *attributes, lapse_resource *resource);

/* Names a CUDA or CUDA runtime object directly: in no domain, and with nothing to release. */
static inline void lapse_cuda_name(lapse_object object, const char *name)
{
    if (lapse_is_listening())
        lapse_emit_cuda_name_with(object, LAPSE_ATTRIBUTES_AT_(.message = name));
}

static inline void lapse_cuda_name_wide(lapse_object object, const wchar_t *name)
{
    if (lapse_is_listening())
        lapse_emit_cuda_name_with(object, LAPSE_ATTRIBUTES_AT_(.wide_message = name));
}

static inline lapse_object lapse_object_(enum lapse_object_type type, uint64_t id)
{
    lapse_object object = { (uint32_t)type, id };
    return object;
}

static inline lapse_object lapse_object_pointer(const volatile void *pointer)
{
    return lapse_object_(LAPSE_OBJECT_POINTER, (uintptr_t)pointer);
}

static inline lapse_object lapse_object_handle(uint64_t handle)
{
    return lapse_object_(LAPSE_OBJECT_HANDLE, handle);
}

static inline lapse_object lapse_object_native_thread(uint32_t kernel_id)
{
    return lapse_object_(LAPSE_OBJECT_NATIVE_THREAD, kernel_id);
}

/* What CUcontext, CUstream, cudaStream_t, CUevent and cudaEvent_t point to. */
struct CUctx_st;
struct CUstream_st;
struct CUevent_st;

static inline lapse_object lapse_object_cuda_device(int device)
{
    return lapse_object_(LAPSE_OBJECT_CUDA_DEVICE, (uint32_t)device);
}

static inline lapse_object lapse_object_cuda_context(const struct CUctx_st *context)
{
    return lapse_object_(LAPSE_OBJECT_CUDA_CONTEXT, (uintptr_t)context);
}

static inline lapse_object lapse_object_cuda_stream(const struct CUstream_st *stream)
{
    return lapse_object_(LAPSE_OBJECT_CUDA_STREAM, (uintptr_t)stream);
}

static inline lapse_object lapse_object_cuda_event(const struct CUevent_st *event)
{
    return lapse_object_(LAPSE_OBJECT_CUDA_EVENT, (uintptr_t)event);
}

static inline lapse_object lapse_object_cudart_device(int device)
{
    return lapse_object_(LAPSE_OBJECT_CUDART_DEVICE, (uint32_t)device);
}

static inline lapse_object lapse_object_cudart_stream(const struct CUstream_st *stream)
{
    return lapse_object_(LAPSE_OBJECT_CUDART_STREAM, (uintptr_t)stream);
}

static inline lapse_object lapse_object_cudart_event(const struct CUevent_st *event)
{
    return lapse_object_(LAPSE_OBJECT_CUDART_EVENT, (uintptr_t)event);
}

#if __STDC_HOSTED__
static inline lapse_object lapse_object_posix_thread(pthread_t thread)
{
    return lapse_object_(LAPSE_OBJECT_POSIX_THREAD, (uintptr_t)thread);
}

static inline lapse_object lapse_object_mutex(const pthread_mutex_t *mutex)
{
    return lapse_object_(LAPSE_OBJECT_MUTEX, (uintptr_t)mutex);
}

static inline lapse_object lapse_object_condition(const pthread_cond_t *condition)
{
    return lapse_object_(LAPSE_OBJECT_CONDITION, (uintptr_t)condition);
}

static inline lapse_object lapse_object_once(const pthread_once_t *once)
{
    return lapse_object_(LAPSE_OBJECT_ONCE, (uintptr_t)once);
}

/* Under a strict -std=c11, <pthread.h> hides these three types along with this constant. */
#ifdef PTHREAD_BARRIER_SERIAL_THREAD
static inline lapse_object lapse_object_rwlock(const pthread_rwlock_t *rwlock)
{
    return lapse_object_(LAPSE_OBJECT_RWLOCK, (uintptr_t)rwlock);
}

static inline lapse_object lapse_object_barrier(const pthread_barrier_t *barrier)
{
    return lapse_object_(LAPSE_OBJECT_BARRIER, (uintptr_t)barrier);
}

static inline lapse_object lapse_object_spinlock(const pthread_spinlock_t *spinlock)
{
    return lapse_object_(LAPSE_OBJECT_SPINLOCK, (uintptr_t)spinlock);
}
#endif
#endif

#ifdef __cplusplus
}
#endif

#endif
