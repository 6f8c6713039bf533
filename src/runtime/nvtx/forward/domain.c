/* Tells the tool of each domain, and of what is registered in it, once in each life of the domain.
 *
 * Only that first time takes the lock. It is recursive, since a tool may itself call Lapse. */
#include "runtime/nvtx/forward/tool.h"

#include <pthread.h>

static pthread_mutex_t mutex;
static uint32_t last_epoch;

/* Also for the child of a fork, where the thread that held the lock is gone. */
static void reset_lock(void)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

static void prepare_lock(void)
{
    reset_lock();
    pthread_atfork(NULL, NULL, reset_lock);
}

/* Returns what unlock() needs. A thread that the tool let be cancelled would keep the lock for ever. */
static int lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_once(&once, prepare_lock);
    pthread_mutex_lock(&mutex);
    return cancel_state;
}

static void unlock(int cancel_state)
{
    pthread_mutex_unlock(&mutex);
    pthread_setcancelstate(cancel_state, NULL);
}

static struct lapse_tool_handle load(const struct lapse_tool_handle *handle)
{
    /* Acquire, paired with the release in store(): whoever sees the epoch sees its value. */
    uint32_t epoch = __atomic_load_n(&handle->epoch, __ATOMIC_ACQUIRE);
    return (struct lapse_tool_handle){ epoch ? handle->value : 0, epoch };
}

static void store(struct lapse_tool_handle *handle, uint64_t value, uint32_t epoch)
{
    handle->value = value;
    __atomic_store_n(&handle->epoch, epoch, __ATOMIC_RELEASE);
}

static struct lapse_tool_handle known_domain(const struct lapse_domain *domain)
{
    return domain->id ? load(&domain->tool) : (struct lapse_tool_handle){ .epoch = 1 };
}

struct lapse_tool_handle lapse_tool_domain(struct lapse_domain *domain)
{
    struct lapse_tool_handle handle = known_domain(domain);
    if (handle.epoch || lapse_domain_is_destroyed(domain))
        return handle;
    int cancel_state = lock();
    if (!domain->tool.epoch && !lapse_domain_is_destroyed(domain)) {
        nvtx_domain created =
            lapse_tool.domain.create_narrow ? lapse_tool.domain.create_narrow(domain->cached.name) : NULL;
        store(&domain->tool, (uintptr_t)created, ++last_epoch);
    }
    handle = domain->tool;
    unlock(cancel_state);
    return handle;
}

struct lapse_tool_handle lapse_tool_domain_of(const struct lapse_domain *domain, struct lapse_tool_handle child)
{
    struct lapse_tool_handle handle = known_domain(domain);
    return handle.epoch == child.epoch ? handle : (struct lapse_tool_handle){ 0 };
}

uint64_t lapse_tool_introduce(struct lapse_tool_handle *handle, struct lapse_tool_handle domain,
                              lapse_introducer *introduce, const void *object)
{
    if (__atomic_load_n(&handle->epoch, __ATOMIC_ACQUIRE) != domain.epoch) {
        int cancel_state = lock();
        if (handle->epoch != domain.epoch)
            store(handle, introduce(lapse_tool_pointer(domain), object), domain.epoch);
        unlock(cancel_state);
    }
    return handle->value;
}

static uint64_t register_string(nvtx_domain domain, const void *object)
{
    const struct lapse_string *string = object;
    if (!lapse_tool.domain.register_narrow)
        return 0;
    return (uintptr_t)lapse_tool.domain.register_narrow(domain, string->cached.name);
}

nvtx_string lapse_tool_string(struct lapse_string *string, struct lapse_tool_handle domain)
{
    return (nvtx_string)(uintptr_t)lapse_tool_introduce(&string->tool, domain, register_string, string);
}

static uint64_t name_category(nvtx_domain domain, const void *object)
{
    const struct lapse_category *category = object;
    if (!domain && lapse_tool.core.category_narrow)
        lapse_tool.core.category_narrow(category->number, category->cached.name);
    else if (lapse_tool.domain.category_narrow)
        lapse_tool.domain.category_narrow(domain, category->number, category->cached.name);
    return 0;
}

void lapse_tool_category(struct lapse_category *category, struct lapse_tool_handle domain)
{
    lapse_tool_introduce(&category->tool, domain, name_category, category);
}

void lapse_forward_domain_create(struct lapse_domain *domain)
{
    LAPSE_VISIT_TOOL();
    /* Under the lock, so as to come after a destroy that another thread has begun. */
    int cancel_state = lock();
    lapse_tool_domain(domain);
    unlock(cancel_state);
}

void lapse_forward_domain_destroy(struct lapse_domain *domain)
{
    LAPSE_VISIT_TOOL();
    int cancel_state = lock();
    struct lapse_tool_handle handle = domain->tool;
    if (handle.epoch && lapse_domain_is_destroyed(domain)) {
        __atomic_store_n(&domain->tool.epoch, 0, __ATOMIC_RELAXED);
        if (handle.value && lapse_tool.domain.destroy)
            lapse_tool.domain.destroy(lapse_tool_pointer(handle));
    }
    unlock(cancel_state);
}

void lapse_forward_string(struct lapse_string *string)
{
    LAPSE_VISIT_TOOL();
    struct lapse_tool_handle domain = lapse_tool_domain(string->domain);
    if (domain.epoch)
        lapse_tool_string(string, domain);
}

void lapse_forward_category(struct lapse_category *category)
{
    LAPSE_VISIT_TOOL();
    struct lapse_tool_handle domain = lapse_tool_domain(category->domain);
    if (domain.epoch)
        lapse_tool_category(category, domain);
}
