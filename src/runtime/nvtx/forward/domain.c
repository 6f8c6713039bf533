/* Registers each domain with the tool, and what belongs to it, once for each generation of the domain.
 *
 * Only that first time takes the lock. It is recursive, since a tool may itself call Lapse. */
#include "runtime/nvtx/forward/tool.h"
#include "runtime/os/once.h"

static uint32_t last_generation;

static struct lapse_tool_handle load(const struct lapse_tool_handle *handle)
{
    /* Acquire, paired with the release in store(): whoever sees the generation sees its value. */
    uint32_t generation = __atomic_load_n(&handle->generation, __ATOMIC_ACQUIRE);
    return (struct lapse_tool_handle){ generation ? handle->value : 0, generation };
}

static void store(struct lapse_tool_handle *handle, uint64_t value, uint32_t generation)
{
    handle->value = value;
    __atomic_store_n(&handle->generation, generation, __ATOMIC_RELEASE);
}

static struct lapse_tool_handle current_handle(const struct lapse_domain *domain)
{
    return domain->id ? load(&domain->tool) : (struct lapse_tool_handle){ .generation = 1 };
}

struct lapse_tool_handle lapse_tool_domain(struct lapse_domain *domain)
{
    struct lapse_tool_handle handle = current_handle(domain);
    if (handle.generation || lapse_domain_is_destroyed(domain))
        return handle;
    int locked = lapse_os_recursive_lock();
    if (!domain->tool.generation && !lapse_domain_is_destroyed(domain)) {
        nvtx_domain created =
            lapse_tool.domain.create_narrow ? lapse_tool.domain.create_narrow(domain->node.name) : NULL;
        store(&domain->tool, (uintptr_t)created, ++last_generation);
    }
    handle = domain->tool;
    lapse_os_recursive_unlock(locked);
    return handle;
}

struct lapse_tool_handle lapse_tool_domain_of(const struct lapse_domain *domain, struct lapse_tool_handle child)
{
    struct lapse_tool_handle handle = current_handle(domain);
    return handle.generation == child.generation ? handle : (struct lapse_tool_handle){ 0 };
}

uint64_t lapse_tool_register_once(struct lapse_tool_handle *handle, struct lapse_tool_handle domain,
                                  lapse_tool_registrar *registrar, const void *object)
{
    if (__atomic_load_n(&handle->generation, __ATOMIC_ACQUIRE) != domain.generation) {
        int locked = lapse_os_recursive_lock();
        if (handle->generation != domain.generation)
            store(handle, registrar(lapse_tool_pointer(domain), object), domain.generation);
        lapse_os_recursive_unlock(locked);
    }
    return handle->value;
}

static uint64_t register_string(nvtx_domain domain, const void *object)
{
    const struct lapse_string *string = object;
    if (!lapse_tool.domain.register_narrow)
        return 0;
    return (uintptr_t)lapse_tool.domain.register_narrow(domain, string->node.name);
}

nvtx_string lapse_tool_string(struct lapse_string *string, struct lapse_tool_handle domain)
{
    return (nvtx_string)(uintptr_t)lapse_tool_register_once(&string->tool, domain, register_string, string);
}

static uint64_t name_category(nvtx_domain domain, const void *object)
{
    const struct lapse_category *category = object;
    if (!domain && lapse_tool.core.category_narrow)
        lapse_tool.core.category_narrow(category->number, category->node.name);
    else if (lapse_tool.domain.category_narrow)
        lapse_tool.domain.category_narrow(domain, category->number, category->node.name);
    return 0;
}

void lapse_tool_category(struct lapse_category *category, struct lapse_tool_handle domain)
{
    lapse_tool_register_once(&category->tool, domain, name_category, category);
}

void lapse_forward_domain_create(struct lapse_domain *domain)
{
    LAPSE_TOOL_CALL();
    /* Under the lock, so as to come after a destroy that another thread has begun. */
    int locked = lapse_os_recursive_lock();
    lapse_tool_domain(domain);
    lapse_os_recursive_unlock(locked);
}

void lapse_forward_domain_destroy(struct lapse_domain *domain)
{
    LAPSE_TOOL_CALL();
    int locked = lapse_os_recursive_lock();
    struct lapse_tool_handle handle = domain->tool;
    if (handle.generation && lapse_domain_is_destroyed(domain)) {
        __atomic_store_n(&domain->tool.generation, 0, __ATOMIC_RELAXED);
        if (handle.value && lapse_tool.domain.destroy)
            lapse_tool.domain.destroy(lapse_tool_pointer(handle));
    }
    lapse_os_recursive_unlock(locked);
}

void lapse_forward_string(struct lapse_string *string)
{
    LAPSE_TOOL_CALL();
    struct lapse_tool_handle domain = lapse_tool_domain(string->domain);
    if (domain.generation)
        lapse_tool_string(string, domain);
}

void lapse_forward_category(struct lapse_category *category)
{
    LAPSE_TOOL_CALL();
    struct lapse_tool_handle domain = lapse_tool_domain(category->domain);
    if (domain.generation)
        lapse_tool_category(category, domain);
}
