/* Its first event comes before Lapse's constructor has run, from inside its allocator's lock: directly, or with
 * FIRST=handler from a signal handler on a small stack. An allocation from there aborts it. */
#include "scenario.h"

#include <lapse/lapse.h>
#include <lapse/span.h>
#include <lapse/trace.h>

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HANDLER_STACK_BYTES = 16 << 10, GUARD_BYTES = 64 << 10 };

// NOLINTBEGIN(bugprone-reserved-identifier)
void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *block, size_t bytes);
// NOLINTEND(bugprone-reserved-identifier)

static __thread volatile bool holds_heap;
static volatile bool raises_signal;
static volatile long allocations;

static void annotate(int unused)
{
    (void)unused;
    TRACE_SCOPE_DYNAMIC("allocate");
    TRACE_COUNTER_DELTA("allocations", 1);
    lapse_span_close(LAPSE_SPAN("heap", "block", LAPSE_FIELD("kind", "small")));
    lapse_range_end(lapse_range_start(lapse_domain_create("heap"), "search"));
}

static void visit_heap(void)
{
    if (holds_heap)
        abort();
    holds_heap = true;
    allocations++;
    if (raises_signal)
        raise(SIGUSR1);
    else
        annotate(0);
    holds_heap = false;
}

#pragma GCC visibility push(default)
void *malloc(size_t bytes)
{
    visit_heap();
    return __libc_malloc(bytes);
}

void *calloc(size_t count, size_t bytes)
{
    visit_heap();
    return __libc_calloc(count, bytes);
}

void *realloc(void *block, size_t bytes)
{
    visit_heap();
    return __libc_realloc(block, bytes);
}
#pragma GCC visibility pop

static void allocate(void)
{
    void *volatile block = malloc(1);
    free(block);
}

/* This runs even before the C library's own start-up, so `environ` is not yet set. */
static void before_all(int count, char **words, char **environment)
{
    (void)count, (void)words;
    for (; *environment; environment++)
        raises_signal |= strcmp(*environment, "FIRST=handler") == 0;
    size_t bytes = HANDLER_STACK_BYTES + (size_t)sysconf(_SC_MINSIGSTKSZ);
    char *guard = mmap(NULL, GUARD_BYTES + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(guard, GUARD_BYTES, PROT_NONE) == 0);
    CHECK(sigaltstack(&(stack_t){ .ss_sp = guard + GUARD_BYTES, .ss_size = bytes }, NULL) == 0);
    CHECK(sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = annotate, .sa_flags = SA_ONSTACK }, NULL) == 0);
    allocate();
}
__attribute__((section(".preinit_array"), used)) static void (*const preinit)(int, char **, char **) = before_all;

static void *allocate_once(void *unused)
{
    allocate();
    return unused;
}

SCENARIO(allocates)
{
    for (int i = 0; i < 20000; i++)
        allocate();
    on_threads(1, allocate_once, NULL);
    char text[32];
    CHECK(write(STDOUT_FILENO, text, (size_t)snprintf(text, sizeof text, "%ld", allocations)) > 0);
    _exit(0);
}
