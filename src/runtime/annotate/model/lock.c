/* The steps of the program's own locks.
 *
 * A plain step writes to nothing that threads share, so that it adds no contention to the lock that it measures. Its
 * order is checked when the trace is read. A checked step (lapse_try_*) tracks each thread's state in a list on the
 * lock. */
#include "runtime/annotate/model/attributes.h"
#include "runtime/os/context.h"
#include "runtime/os/memory.h"
#include "runtime/support/handle.h"

#include <lapse/lock.h>

/* A thread that is waiting for a lock or holding it. Only that thread touches `is_waiting` and `holds`. */
struct lapse_lock_user {
    struct lapse_lock_user *next;
    uintptr_t context; /* 0 while this is free for reuse */
    uint32_t holds;
    bool is_waiting;
};

static void emit(const struct lapse_handle_target *lock, enum lapse_lock_step step)
{
    uint32_t listeners = lapse_listeners();
    lapse_record_lock(lock->label, lock->id, step);
    if (LAPSE_FORWARDS(listeners))
        lapse_forward_lock_step(lock->domain, lock->tool, step);
}

lapse_lock lapse_lock_create_with(lapse_domain *domain, const struct lapse_attributes *attributes)
{
    static uint32_t last_id;
    uint32_t listeners = lapse_listeners();
    LAPSE_ANNOTATION(name, domain, attributes);
    struct lapse_handle_target lock = { .kind = LAPSE_HANDLE_LOCK,
                                        .label = name.event.label,
                                        .id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED),
                                        .domain = name.domain };
    if (name.event.name)
        lock.label = lapse_record_label_hold(name.domain->id, name.event.name, name.event.name_bytes);
    lapse_record_lock(lock.label, lock.id, LAPSE_STEP_CREATE);
    if (LAPSE_FORWARDS(listeners))
        lock.tool = lapse_forward_lock_create(&name);
    return (lapse_lock){ lapse_handle_open(&lock) };
}

lapse_lock lapse_lock_create(lapse_domain *domain, const char *name)
{
    return lapse_lock_create_with(domain, &(struct lapse_attributes){ .message = name });
}

static struct lapse_lock_user *first_user(struct lapse_handle_slot *slot)
{
    /* Acquire, paired with the release in add_user(): whoever finds a user sees its link. */
    return __atomic_load_n(&slot->lock_users, __ATOMIC_ACQUIRE);
}

void lapse_lock_destroy(lapse_lock handle)
{
    struct lapse_handle_slot *slot = lapse_handle_find(handle.id, LAPSE_HANDLE_LOCK);
    for (struct lapse_lock_user *user = slot ? first_user(slot) : NULL; user; user = user->next)
        __atomic_store_n(&user->context, 0, __ATOMIC_RELEASE);
    struct lapse_handle_target lock;
    if (lapse_handle_close(handle.id, LAPSE_HANDLE_LOCK, &lock)) {
        emit(&lock, LAPSE_STEP_DESTROY);
        lapse_record_label_release(lock.label);
    } else if (handle.id) {
        lapse_record_mistake(LAPSE_MISTAKE_BAD_HANDLE);
    }
}

static void take_step(lapse_lock handle, enum lapse_lock_step step)
{
    const struct lapse_handle_slot *slot = lapse_handle_find(handle.id, LAPSE_HANDLE_LOCK);
    if (slot)
        emit(&slot->target, step);
    else if (handle.id)
        lapse_record_mistake(LAPSE_MISTAKE_BAD_HANDLE);
}

void lapse_emit_lock_acquire_start(lapse_lock lock)
{
    take_step(lock, LAPSE_STEP_ACQUIRE_START);
}

void lapse_emit_lock_acquire_failed(lapse_lock lock)
{
    take_step(lock, LAPSE_STEP_FAILED);
}

void lapse_emit_lock_acquire_success(lapse_lock lock)
{
    take_step(lock, LAPSE_STEP_SUCCESS);
}

void lapse_emit_lock_releasing(lapse_lock lock)
{
    take_step(lock, LAPSE_STEP_RELEASING);
}

static struct lapse_lock_user *find_user(struct lapse_handle_slot *slot, uintptr_t context)
{
    struct lapse_lock_user *user = first_user(slot);
    while (user && __atomic_load_n(&user->context, __ATOMIC_RELAXED) != context)
        user = user->next;
    return user;
}

/* Returns NULL if memory has run out. */
static struct lapse_lock_user *add_user(struct lapse_handle_slot *slot, uintptr_t context)
{
    for (struct lapse_lock_user *user = first_user(slot); user; user = user->next) {
        uintptr_t none = 0;
        /* Acquire, paired with the release that freed it: its last thread has finished with it. */
        if (__atomic_compare_exchange_n(&user->context, &none, context, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
            user->holds = 0;
            user->is_waiting = false;
            return user;
        }
    }
    struct lapse_lock_user *user = lapse_os_keep(sizeof *user);
    if (!user)
        return NULL;
    user->context = context;
    while (
        !__atomic_compare_exchange_n(&slot->lock_users, &user->next, user, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
    }
    return user;
}

static bool is_in_order(const struct lapse_lock_user *user, enum lapse_lock_step step)
{
    if (step == LAPSE_STEP_ACQUIRE_START)
        return !user || !user->is_waiting;
    return user && (step == LAPSE_STEP_RELEASING ? user->holds > 0 : user->is_waiting);
}

static int try_step(lapse_lock handle, enum lapse_lock_step step)
{
    struct lapse_handle_slot *slot = lapse_handle_find(handle.id, LAPSE_HANDLE_LOCK);
    if (!slot)
        return LAPSE_ERROR_BAD_HANDLE;
    uintptr_t context = lapse_os_context();
    struct lapse_lock_user *user = find_user(slot, context);
    if (!is_in_order(user, step))
        return LAPSE_ERROR_LOCK_ORDER;
    if (!user)
        user = add_user(slot, context);
    if (!user)
        return LAPSE_ERROR_NO_MEMORY;

    if (step == LAPSE_STEP_RELEASING) {
        user->holds--;
    } else {
        user->is_waiting = step == LAPSE_STEP_ACQUIRE_START;
        user->holds += step == LAPSE_STEP_SUCCESS;
    }
    if (!user->is_waiting && !user->holds)
        __atomic_store_n(&user->context, 0, __ATOMIC_RELEASE);
    emit(&slot->target, step);
    return 0;
}

int lapse_try_lock_create(lapse_domain *domain, const struct lapse_attributes *attributes, lapse_lock *lock)
{
    int error = lapse_attributes_check(domain, attributes);
    *lock = error ? (lapse_lock){ 0 } : lapse_lock_create_with(domain, attributes);
    return error || lock->id ? error : LAPSE_ERROR_NO_MEMORY;
}

int lapse_try_lock_acquire_start(lapse_lock lock)
{
    return try_step(lock, LAPSE_STEP_ACQUIRE_START);
}

int lapse_try_lock_acquire_failed(lapse_lock lock)
{
    return try_step(lock, LAPSE_STEP_FAILED);
}

int lapse_try_lock_acquire_success(lapse_lock lock)
{
    return try_step(lock, LAPSE_STEP_SUCCESS);
}

int lapse_try_lock_releasing(lapse_lock lock)
{
    return try_step(lock, LAPSE_STEP_RELEASING);
}

int lapse_try_lock_destroy(lapse_lock lock)
{
    struct lapse_handle_slot *slot = lapse_handle_find(lock.id, LAPSE_HANDLE_LOCK);
    if (!slot)
        return LAPSE_ERROR_BAD_HANDLE;
    for (struct lapse_lock_user *user = first_user(slot); user; user = user->next) {
        if (__atomic_load_n(&user->context, __ATOMIC_RELAXED))
            return LAPSE_ERROR_LOCK_ORDER;
    }
    lapse_lock_destroy(lock);
    return 0;
}
