/* Names the program's objects. */
#include "runtime/annotate/model/attributes.h"
#include "runtime/support/handle.h"

#include <lapse/resource.h>

static bool is_cuda(uint32_t type)
{
    return (type >= LAPSE_OBJECT_CUDA_DEVICE && type <= LAPSE_OBJECT_CUDA_EVENT) ||
           (type >= LAPSE_OBJECT_CUDART_DEVICE && type <= LAPSE_OBJECT_CUDART_EVENT);
}

static bool is_object_type(uint32_t type)
{
    return (type >= LAPSE_OBJECT_POINTER && type <= LAPSE_OBJECT_POSIX_THREAD) ||
           (type >= LAPSE_OBJECT_MUTEX && type <= LAPSE_OBJECT_ONCE) || is_cuda(type);
}

static void record_name(const struct lapse_event *event, lapse_object object)
{
    struct lapse_event name = { .label = event->label, .name = event->name, .name_bytes = event->name_bytes };
    lapse_record_resource(&name, object.type, object.id, false);
}

lapse_resource lapse_emit_resource_name_with(lapse_domain *domain, lapse_object object,
                                             const struct lapse_attributes *attributes)
{
    uint32_t listeners = lapse_listeners();
    if (!is_object_type(object.type)) {
        lapse_record_mistake(LAPSE_MISTAKE_BAD_ATTRIBUTE);
        return (lapse_resource){ 0 };
    }
    LAPSE_ANNOTATION(name, domain, attributes);
    record_name(&name.event, object);
    struct lapse_handle_target resource = {
        .kind = LAPSE_HANDLE_RESOURCE, .resource_type = object.type, .id = object.id, .domain = name.domain
    };
    if (LAPSE_FORWARDS(listeners))
        resource.tool = lapse_forward_resource_name(&name, object.type, object.id);
    return (lapse_resource){ lapse_handle_open(&resource) };
}

void lapse_emit_resource_release(lapse_resource handle)
{
    if (!handle.id)
        return;
    uint32_t listeners = lapse_listeners();
    struct lapse_handle_target resource;
    if (!lapse_handle_close(handle.id, LAPSE_HANDLE_RESOURCE, &resource)) {
        lapse_record_mistake(LAPSE_MISTAKE_BAD_HANDLE);
        return;
    }
    struct lapse_event event = { .label = lapse_domain_unnamed(resource.domain) };
    lapse_record_resource(&event, resource.resource_type, resource.id, true);
    if (LAPSE_FORWARDS(listeners))
        lapse_forward_resource_release(resource.domain, resource.tool);
}

int lapse_try_resource_name(lapse_domain *domain, lapse_object object, const struct lapse_attributes *attributes,
                            lapse_resource *resource)
{
    int error = is_object_type(object.type) ? lapse_attributes_check(domain, attributes) : LAPSE_ERROR_BAD_ATTRIBUTE;
    *resource = error ? (lapse_resource){ 0 } : lapse_resource_name_with(domain, object, attributes);
    return error;
}

void lapse_emit_cuda_name_with(lapse_object object, const struct lapse_attributes *attributes)
{
    uint32_t listeners = lapse_listeners();
    if (!is_cuda(object.type)) {
        lapse_record_mistake(LAPSE_MISTAKE_BAD_ATTRIBUTE);
        return;
    }
    LAPSE_ANNOTATION(name, LAPSE_GLOBAL, attributes);
    record_name(&name.event, object);
    if (LAPSE_FORWARDS(listeners))
        lapse_forward_cuda_name(&name, object.type, object.id);
}
