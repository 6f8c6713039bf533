/* Where a sanitizer would intercept libc's function, the kernel is called directly: a new thread comes here before the
 * sanitizer knows of it. */
#include "runtime/os/sampling/stacks.h"

#include "runtime/os/thread.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    SIGNAL_STACK_BYTES = 256 << 10,     /* the program's own handlers run on it too, if they ask for such a stack */
    LEAST_SIGNAL_STACK_BYTES = 8 << 10, /* the kernel's frame alone can be twice the old MINSIGSTKSZ */
    GUARD_BYTES = 64 << 10,
    DEEPEST_MAIN_STACK = 64 << 20, /* the kernel maps nothing else this near to its top */
    SMALLEST_PAGE = 4096,
    LONGEST_LINE = 4096,
};

size_t lapse_os_thread_stack_bytes(const pthread_attr_t *attributes)
{
    size_t bytes = 0;
    pthread_attr_t usual;
    if (attributes) {
        pthread_attr_getstacksize(attributes, &bytes);
    } else if (pthread_attr_init(&usual) == 0) {
        pthread_attr_getstacksize(&usual, &bytes);
        pthread_attr_destroy(&usual);
    }
    return bytes;
}

/* The top is a little below the end of the stack's memory, so the last eighth is not vouched for. */
struct lapse_os_stack_bounds lapse_os_stack_bounds(size_t bytes)
{
    uintptr_t top = lapse_os_thread_stack_top(!bytes);
    struct rlimit limit;
    if (!bytes && getrlimit(RLIMIT_STACK, &limit) == 0)
        bytes = limit.rlim_cur < DEEPEST_MAIN_STACK ? (size_t)limit.rlim_cur : DEEPEST_MAIN_STACK;
    size_t margin = bytes / 8 + SMALLEST_PAGE;
    return (struct lapse_os_stack_bounds){ bytes > margin && top > bytes ? top - bytes + margin : top, top };
}

/* Not memcpy(), which a sanitizer would catch reading between the program's variables. */
static size_t copy_words(void *copy, uintptr_t from, size_t bytes)
{
    size_t words = bytes / sizeof(uint64_t);
    for (size_t i = 0; i < words; i++)
        ((uint64_t *)copy)[i] = ((const volatile uint64_t *)from)[i];
    return words * sizeof(uint64_t);
}

size_t lapse_os_stack_copy(struct lapse_os_stack_bounds bounds, uintptr_t pointer, void *copy, size_t capacity)
{
    if (pointer >= bounds.low && pointer < bounds.top)
        return copy_words(copy, pointer, bounds.top - pointer < capacity ? bounds.top - pointer : capacity);
    /* Nobody knows where a fiber's stack ends. The kernel stops at the first page that can't be read. */
    long copied = syscall(SYS_process_vm_readv, syscall(SYS_getpid), &(struct iovec){ copy, capacity }, 1,
                          &(struct iovec){ (void *)pointer, capacity }, 1, 0);
    return copied > 0 ? (size_t)copied : 0;
}

void *lapse_os_signal_stack_new(void)
{
    char *region = mmap(NULL, GUARD_BYTES + SIGNAL_STACK_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (region == MAP_FAILED)
        return NULL;
    mprotect(region, GUARD_BYTES, PROT_NONE);
    return region + GUARD_BYTES;
}

void lapse_os_signal_stack_offer(void *stack)
{
    stack_t current;
    if (syscall(SYS_sigaltstack, NULL, &current) == 0 && current.ss_flags & SS_DISABLE)
        syscall(SYS_sigaltstack, &(stack_t){ .ss_sp = stack, .ss_size = SIGNAL_STACK_BYTES }, NULL);
}

void lapse_os_signal_stack_free(void *stack)
{
    stack_t current;
    if (syscall(SYS_sigaltstack, NULL, &current) == 0 &&
        (current.ss_sp != stack || syscall(SYS_sigaltstack, &(stack_t){ .ss_flags = SS_DISABLE }, NULL) == 0))
        syscall(SYS_munmap, (char *)stack - GUARD_BYTES, GUARD_BYTES + SIGNAL_STACK_BYTES);
}

bool lapse_os_signal_stack_is_small(const stack_t *stack)
{
    return !(stack->ss_flags & SS_DISABLE) && stack->ss_size < LEAST_SIGNAL_STACK_BYTES;
}

bool lapse_os_signal_stack_has_room(void)
{
    stack_t current;
    return syscall(SYS_sigaltstack, NULL, &current) != 0 || !lapse_os_signal_stack_is_small(&current);
}

int lapse_os_signal_stack_set(const stack_t *stack, stack_t *old)
{
    return (int)syscall(SYS_sigaltstack, stack, old);
}

void *lapse_os_shared_memory(int id, uint64_t token)
{
    uint64_t *memory = shmat(id, NULL, 0);
    if (memory == (void *)-1)
        return NULL;
    struct shmid_ds facts;
    if (*memory != token || shmctl(id, IPC_STAT, &facts) != 0) {
        shmdt(memory);
        return NULL;
    }
    madvise(memory, facts.shm_segsz, MADV_DONTDUMP);
    return memory;
}

/* The permissions follow the addresses, as in "1000-2000 r-xp". */
static bool is_for_code(const char *line, size_t length)
{
    const char *space = memchr(line, ' ', length);
    return space && line + length - space > 3 && space[3] == 'x';
}

void lapse_os_list_code_mappings(void (*take)(void *context, const char *line, size_t length), void *context)
{
    long file = syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    char text[LONGEST_LINE];
    size_t kept = 0;
    for (long count; (count = syscall(SYS_read, file, text + kept, sizeof text - kept)) > 0;) {
        const char *line = text, *end = text + kept + count;
        for (const char *newline; (newline = memchr(line, '\n', (size_t)(end - line))); line = newline + 1)
            if (is_for_code(line, (size_t)(newline - line)))
                take(context, line, (size_t)(newline + 1 - line));
        kept = (size_t)(end - line) % sizeof text;
        memmove(text, line, kept);
    }
    syscall(SYS_close, file);
}
