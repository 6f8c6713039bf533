/* What the shared code asks of runtime/os/, from the port. */
#include "runtime/embedded/recorder.h"
#include "runtime/os/context.h"
#include "runtime/os/memory.h"

enum { ALIGNMENT = 16 };

static const struct lapse_port *const port = &lapse_embedded.port;

static void *allocate_locked(size_t bytes)
{
    static bool is_locked;
    if (port->cache_lock) {
        uint32_t locked = port->cache_lock();
        void *memory = port->allocate(bytes);
        port->cache_unlock(locked);
        return memory;
    }
    /* Acquire, paired with the release below. */
    while (__atomic_test_and_set(&is_locked, __ATOMIC_ACQUIRE))
        continue;
    void *memory = port->allocate(bytes);
    __atomic_clear(&is_locked, __ATOMIC_RELEASE);
    return memory;
}

/* Zeroed and aligned, whatever the port's allocator gives. */
void *lapse_os_keep(size_t bytes)
{
    uint8_t *memory = port->allocate ? allocate_locked(bytes + ALIGNMENT - 1) : NULL;
    return memory ? __builtin_memset(memory + -(uintptr_t)memory % ALIGNMENT, 0, bytes) : NULL;
}

/* Only the handle table asks for this, and gives it back only after losing a race to grow. */
void *lapse_os_map(size_t bytes)
{
    return lapse_os_keep(bytes);
}

void lapse_os_unmap(void *pages, size_t bytes)
{
    (void)pages;
    (void)bytes;
}

uintptr_t lapse_os_context(void)
{
    return lapse_embedded.is_running ? (uintptr_t)port->context() + 1 : 1;
}
