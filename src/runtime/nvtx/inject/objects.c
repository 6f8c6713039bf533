/* The callbacks of named resources and user-defined locks, which live in the handle table. */
#include "runtime/nvtx/inject/calls.h"
#include "runtime/nvtx/inject/event.h"
#include "runtime/support/handle.h"

/* When memory has run out, the result is not NULL but matches nothing. */
static void *open_handle(const struct lapse_handle_target *target)
{
    uintptr_t handle = (uintptr_t)lapse_handle_open(target);
    return (void *)(handle ? handle : 1);
}

nvtx_resource lapse_inject_create_resource(nvtx_domain domain, struct nvtx_resource_name *name)
{
    LAPSE_SCRATCH(scratch);
    struct nvtx_resource_name copy;
    lapse_inject_copy_sized(&copy, sizeof copy, name);
    struct lapse_event event =
        lapse_event_of_message(lapse_inject_domain(domain), copy.message_tag, copy.message, &scratch);
    struct lapse_handle_target resource = {
        .kind = LAPSE_HANDLE_RESOURCE, .label = event.label, .resource_type = (uint32_t)copy.type, .id = copy.id.number
    };
    lapse_record_resource(&event, resource.resource_type, resource.id, false);
    return open_handle(&resource);
}

void lapse_inject_destroy_resource(nvtx_resource handle)
{
    struct lapse_handle_target resource;
    if (lapse_handle_close((uintptr_t)handle, LAPSE_HANDLE_RESOURCE, &resource))
        lapse_record_resource(&(struct lapse_event){ .label = resource.label }, resource.resource_type, resource.id,
                              true);
    else
        lapse_record_mistake(LAPSE_MISTAKE_BAD_HANDLE);
}

static nvtx_lock create_lock(nvtx_domain domain, const struct nvtx_lock_name *name)
{
    static _Atomic uint32_t last_id;
    LAPSE_SCRATCH(scratch);
    struct nvtx_lock_name copy;
    lapse_inject_copy_sized(&copy, sizeof copy, name);
    struct lapse_event_domain target = lapse_inject_domain(domain);
    struct lapse_event event = lapse_event_of_message(target, copy.message_tag, copy.message, &scratch);
    struct lapse_handle_target lock = { .kind = LAPSE_HANDLE_LOCK, .label = event.label, .id = ++last_id };
    if (event.name)
        lock.label = lapse_record_label_hold(target.id, event.name, event.name_bytes);
    lapse_record_lock(lock.label, lock.id, LAPSE_STEP_CREATE);
    return open_handle(&lock);
}

static void record_step(nvtx_lock handle, enum lapse_lock_step step)
{
    const struct lapse_handle_slot *slot = lapse_handle_find((uintptr_t)handle, LAPSE_HANDLE_LOCK);
    struct lapse_handle_target closed;
    if (slot && step != LAPSE_STEP_DESTROY) {
        lapse_record_lock(slot->target.label, slot->target.id, step);
    } else if (slot && lapse_handle_close((uintptr_t)handle, LAPSE_HANDLE_LOCK, &closed)) {
        lapse_record_lock(closed.label, closed.id, step);
        lapse_record_label_release(closed.label);
    } else {
        lapse_record_mistake(LAPSE_MISTAKE_BAD_HANDLE);
    }
}

#define STEP_CALLBACK(name, step)      \
    static void name(nvtx_lock handle) \
    {                                  \
        record_step(handle, step);     \
    }

STEP_CALLBACK(destroy_lock, LAPSE_STEP_DESTROY)
STEP_CALLBACK(acquire_start, LAPSE_STEP_ACQUIRE_START)
STEP_CALLBACK(acquire_failed, LAPSE_STEP_FAILED)
STEP_CALLBACK(acquire_success, LAPSE_STEP_SUCCESS)
STEP_CALLBACK(releasing, LAPSE_STEP_RELEASING)

const struct nvtx_sync_calls lapse_inject_sync_calls = {
    .create = create_lock,
    .destroy = destroy_lock,
    .acquire_start = acquire_start,
    .acquire_failed = acquire_failed,
    .acquire_success = acquire_success,
    .releasing = releasing,
};
