/* The loader's list of objects, which has the newest last. */
#include "runtime/os/loader.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

struct object_walk {
    void (*visit)(const struct dl_phdr_info *object, int pass);
    unsigned long long loads; /* the loader's count, when all that it had loaded was known to be relocated */
    unsigned long long object_count, position;
    unsigned long long new_count;
    int pass;
};

static int count_object(struct dl_phdr_info *object, size_t bytes, void *walk)
{
    (void)object, (void)bytes;
    ((struct object_walk *)walk)->object_count++;
    return 0;
}

static int visit_if_new(struct dl_phdr_info *object, size_t bytes, void *argument)
{
    (void)bytes;
    struct object_walk *walk = argument;
    if (walk->object_count - walk->position++ <= walk->new_count)
        walk->visit(object, walk->pass);
    return 0;
}

enum { WALK_DONE = 1, WALK_OUTDATED };

/* Runs as the callback for the first object, since the loader then holds the recursive lock that guards its list. */
static int walk_while_locked(struct dl_phdr_info *first, size_t bytes, void *argument)
{
    (void)bytes;
    static unsigned long long visited_loads;
    struct object_walk *walk = argument;
    if (first->dlpi_adds == visited_loads)
        return WALK_DONE;
    if (first->dlpi_adds != walk->loads) {
        walk->loads = first->dlpi_adds;
        return WALK_OUTDATED;
    }
    walk->new_count = walk->loads - visited_loads;
    visited_loads = walk->loads;
    dl_iterate_phdr(count_object, walk);
    for (; walk->pass < 2; walk->pass++) {
        walk->position = 0;
        dl_iterate_phdr(visit_if_new, walk);
    }
    return WALK_DONE;
}

void lapse_os_visit_new_objects(void (*visit)(const struct dl_phdr_info *object, int pass))
{
    /* The list includes what another thread's dlopen() is still relocating. dladdr() waits for that to return. */
    struct object_walk walk = { .visit = visit };
    while (environ && dl_iterate_phdr(walk_while_locked, &walk) == WALK_OUTDATED)
        dladdr(&environ, &(Dl_info){ 0 });
}

bool lapse_os_object_store(const struct dl_phdr_info *object, void **slot, void *pointer)
{
    uintptr_t page_bytes = getauxval(AT_PAGESZ), page = (uintptr_t)slot & -page_bytes;
    bool is_data = false, is_protected = false;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        uintptr_t start = object->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
            is_data |= start <= (uintptr_t)slot && (uintptr_t)slot < end;
        else if (segment->p_type == PT_GNU_RELRO) /* the loader rounds both ends down */
            is_protected = (start & -page_bytes) <= page && page < (end & -page_bytes);
    }
    if (!is_data || (is_protected && mprotect((void *)page, page_bytes, PROT_READ | PROT_WRITE) < 0))
        return false;
    __atomic_store_n(slot, pointer, __ATOMIC_RELEASE);
    if (is_protected)
        mprotect((void *)page, page_bytes, PROT_READ);
    return true;
}

void lapse_os_after_fork(void (*run)(void))
{
    pthread_atfork(NULL, NULL, run);
}
