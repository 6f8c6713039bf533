/* Named resources and user-defined locks: the things that a program creates and destroys in any number.
 *
 * A handle is a slot's index, with the number of the slot's use above it. Slots are reused, so memory follows the
 * objects that are alive, and a destroyed handle matches none of them. */
#include "runtime/nvtx/inject/calls.h"
#include "runtime/nvtx/inject/note.h"

struct object {
    _Atomic uintptr_t handle; /* 0 while the slot is free */
    _Atomic uint32_t next_free;
    _Atomic lapse_label label;
    uintptr_t uses;
    uint32_t resource_type;
    uint64_t resource_id;
};

struct objects {
    struct lapse_shelf shelf;
    _Atomic uint32_t made;       /* slot 0 is never used */
    _Atomic uint64_t first_free; /* an index, under a count of changes that foils a stale exchange */
};

static struct objects resources, locks;

/* What a create returns when memory has run out. It is not NULL, and is never alive. */
#define NO_OBJECT ((uintptr_t)LAPSE_SHELF_ITEMS)

static struct object *slot_at(struct objects *objects, uintptr_t index)
{
    return lapse_shelf_find(&objects->shelf, index, sizeof(struct object));
}

static uint64_t changed_to(uint64_t first_free, uint32_t index)
{
    return ((first_free >> 32) + 1) << 32 | index;
}

static uint32_t take_index(struct objects *objects)
{
    uint64_t first = objects->first_free;
    while ((uint32_t)first) {
        uint32_t next = slot_at(objects, (uint32_t)first)->next_free;
        if (atomic_compare_exchange_weak(&objects->first_free, &first, changed_to(first, next)))
            return (uint32_t)first;
    }
    return objects->made < LAPSE_SHELF_ITEMS ? ++objects->made : LAPSE_SHELF_ITEMS;
}

static uintptr_t create(struct objects *objects, lapse_label label, uint32_t resource_type, uint64_t resource_id)
{
    uint32_t index = take_index(objects);
    struct object *object = lapse_shelf_make(&objects->shelf, index, sizeof *object);
    if (!object)
        return NO_OBJECT;
    object->label = label;
    object->resource_type = resource_type;
    object->resource_id = resource_id;
    uintptr_t handle = ++object->uses * LAPSE_SHELF_ITEMS + index;
    object->handle = handle;
    return handle;
}

/* Returns NULL, and counts it, unless the handle is alive. Of threads that race to `retire` one, only one gets it. */
static struct object *find(struct objects *objects, uintptr_t handle, bool retire)
{
    struct object *object = handle ? slot_at(objects, handle % LAPSE_SHELF_ITEMS) : NULL;
    if (object && (retire ? atomic_compare_exchange_strong(&object->handle, &handle, 0) : object->handle == handle))
        return object;
    lapse_record_mistake(LAPSE_MISTAKE_BAD_HANDLE);
    return NULL;
}

static void recycle(struct objects *objects, uintptr_t handle)
{
    uint32_t index = handle % LAPSE_SHELF_ITEMS;
    uint64_t first = objects->first_free;
    do
        slot_at(objects, index)->next_free = (uint32_t)first;
    while (!atomic_compare_exchange_weak(&objects->first_free, &first, changed_to(first, index)));
}

nvtx_resource lapse_inject_create_resource(nvtx_domain domain, struct nvtx_resource_name *name)
{
    LAPSE_SCRATCH(scratch);
    struct nvtx_resource_name copy;
    lapse_note_copy_sized(&copy, sizeof copy, name);
    struct lapse_place place = lapse_inject_place(domain);
    struct lapse_event note = lapse_note_of_message(place, copy.message_tag, copy.message, &scratch);

    uint32_t type = (uint32_t)copy.type;
    lapse_record_resource(&note, type, copy.id.number, false);
    return (nvtx_resource)create(&resources, note.label, type, copy.id.number);
}

void lapse_inject_destroy_resource(nvtx_resource handle)
{
    const struct object *resource = find(&resources, (uintptr_t)handle, true);
    if (!resource)
        return;
    struct lapse_event note = { .label = resource->label };
    lapse_record_resource(&note, resource->resource_type, resource->resource_id, true);
    recycle(&resources, (uintptr_t)handle);
}

static nvtx_lock create_lock(nvtx_domain domain, const struct nvtx_lock_name *name)
{
    LAPSE_SCRATCH(scratch);
    struct nvtx_lock_name copy;
    lapse_note_copy_sized(&copy, sizeof copy, name);
    struct lapse_place place = lapse_inject_place(domain);
    struct lapse_event note = lapse_note_of_message(place, copy.message_tag, copy.message, &scratch);

    lapse_label label =
        note.name ? lapse_record_label(place.domain, note.name, note.name_bytes, NULL, 0, 0) : note.label;
    uintptr_t handle = create(&locks, label, 0, 0);
    lapse_record_lock(label, handle, LAPSE_STEP_CREATE);
    return (nvtx_lock)handle;
}

static void record_step(nvtx_lock handle, enum lapse_lock_step step)
{
    const struct object *lock = find(&locks, (uintptr_t)handle, step == LAPSE_STEP_DESTROY);
    if (!lock)
        return;
    lapse_record_lock(lock->label, (uintptr_t)handle, step);
    if (step == LAPSE_STEP_DESTROY)
        recycle(&locks, (uintptr_t)handle);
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
