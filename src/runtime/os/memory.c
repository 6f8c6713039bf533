/* Memory from the kernel. */
#include "runtime/os/memory.h"

#include "runtime/os/sanitizer.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>

enum { ARENA_BYTES = 256 << 10, ALIGNMENT = 16 };

struct arena {
    _Alignas(ALIGNMENT) atomic_size_t used;
};

void *lapse_os_map(size_t bytes)
{
    int saved = errno;
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages != MAP_FAILED)
        lapse_os_tsan_ignore_memory(pages, bytes);
    errno = saved;
    return pages == MAP_FAILED ? NULL : pages;
}

void lapse_os_unmap(void *pages, size_t bytes)
{
    int saved = errno;
    if (pages)
        munmap(pages, bytes);
    errno = saved;
}

void *lapse_os_keep(size_t bytes)
{
    static struct arena *_Atomic current;
    if (bytes > ARENA_BYTES / 8)
        return lapse_os_map(bytes);
    bytes = (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    for (struct arena *arena = current;; arena = current) {
        size_t used = arena ? arena->used : ARENA_BYTES;
        while (used + bytes <= ARENA_BYTES)
            if (atomic_compare_exchange_weak(&arena->used, &used, used + bytes))
                return (uint8_t *)arena + used;
        struct arena *fresh = lapse_os_map(ARENA_BYTES);
        if (!fresh)
            return NULL;
        fresh->used = sizeof *fresh;
        if (!atomic_compare_exchange_strong(&current, &arena, fresh))
            lapse_os_unmap(fresh, ARENA_BYTES);
    }
}
