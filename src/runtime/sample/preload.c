/* The library that `lapse record --sample` preloads where perf_event_open is refused. It gives each thread a CPU timer,
 * whose handler copies the registers and the top of the stack into a queue. `lapse record` does the rest.
 *
 * `lapse record` looks up new code in /proc when a sample falls in it. That may be too late for code that is about to
 * go, so the mappings are also sent at the start, at a dlclose() and at the exit. dlopen() is left alone, since it
 * would then search this library's paths instead of its caller's. */
#include "runtime/os/library.h"
#include "runtime/os/loader.h"
#include "runtime/os/process.h"
#include "runtime/os/sampling/stacks.h"
#include "runtime/os/sampling/timer.h"
#include "runtime/os/thread.h"
#include "runtime/os/thread_exit.h"
#include "runtime/sample/notices.h"

#include <dlfcn.h>
#include <errno.h>

#define INTERPOSED __attribute__((visibility("default")))

enum { LONGEST_COMMAND = 4096, MOST_UNSAMPLED_LISTINGS = 1 };

struct sampled_thread_state {
    struct lapse_sampled_thread id;
    struct lapse_os_stack_bounds bounds;
    void *signal_stack;
    atomic_int timer;      /* plus 1, so that 0 is none */
    uint64_t unsampled_ns; /* CPU time towards the next sample */
    atomic_bool has_samples;
    struct lapse_os_exit_hook exit_hook;
};

/* It waits for its thread at the start of that thread's signal stack. */
struct thread_launch {
    void *(*run)(void *);
    int (*run_c11)(void *);
    void *argument;
    size_t stack_bytes;
};

static LAPSE_THREAD_LOCAL struct sampled_thread_state self;
static atomic_bool has_started, is_sampling;
static atomic_bool has_new_samples;    /* since the mappings were last sent */
static atomic_uint unsampled_closings; /* calls of dlclose() in a row with no sample between */
static _Atomic uint64_t listed_ns;     /* no library has been unloaded since then */

static void stop_timer(void)
{
    int timer = atomic_exchange(&self.timer, 0);
    if (timer)
        lapse_os_cpu_timer_stop(timer - 1);
}

static void take_sample(const struct lapse_os_interruption *interruption, uint32_t weight)
{
    has_new_samples = self.has_samples = true;
    struct lapse_sample_slot *slot =
        lapse_notice_begin(interruption->is_in_kernel ? LAPSE_NOTICE_KERNEL_SAMPLE : LAPSE_NOTICE_SAMPLE, &self.id);
    if (!slot) {
        lapse_sample_queue->lost += weight;
        return;
    }
    const volatile uint64_t *registers = interruption->registers.of; /* so that the loop becomes no memcpy() */
    for (size_t i = 0; i < LAPSE_OS_REGISTERS; i++)
        slot->registers.of[i] = registers[i];
    slot->weight = weight;
    slot->length = (uint32_t)lapse_os_stack_copy(self.bounds, (uintptr_t)registers[LAPSE_OS_STACK_POINTER], slot->bytes,
                                                 sizeof slot->bytes);
    lapse_notice_send(slot);
}

static void on_tick(const struct lapse_os_interruption *interruption)
{
    if (lapse_sample_queue->is_closed) {
        stop_timer();
        return;
    }
    uint64_t period_ns = lapse_sample_queue->period_ns;
    uint64_t unsampled_ns = self.unsampled_ns + interruption->cpu_ns;
    self.unsampled_ns = unsampled_ns % period_ns;
    if (unsampled_ns >= period_ns)
        take_sample(interruption, (uint32_t)(unsampled_ns / period_ns));
}

/* The first sample comes at a random point, so that a short thread has its fair chance of one. Waiting for the kernel's
 * next tick is a part of that. */
static void start_timer(void)
{
    const struct lapse_sample_queue *queue = lapse_sample_queue;
    uint64_t spread_ns = queue->period_ns - queue->tick_ns;
    self.unsampled_ns = queue->period_ns - 1 - (spread_ns ? lapse_os_handler_time_ns() % spread_ns : 0);
    bool may_start = !queue->is_closed && lapse_os_signal_stack_has_room();
    self.timer = may_start ? lapse_os_cpu_timer_start() + 1 : 0;
}

/* A child that was made without fork() has run no handler, so it has this thread's state but not its timer. */
static bool is_own_state(void)
{
    return self.id.pid == lapse_os_process_id();
}

static void end_thread(void)
{
    if (is_own_state()) {
        stop_timer();
        if (self.has_samples)
            lapse_notify(LAPSE_NOTICE_THREAD_EXIT, &self.id);
    }
    lapse_os_signal_stack_free(self.signal_stack);
}

static void begin_thread(void *signal_stack, size_t stack_bytes)
{
    int saved_errno = errno;
    self.id = lapse_notices_this_thread();
    self.bounds = lapse_os_stack_bounds(stack_bytes);
    self.signal_stack = signal_stack;
    lapse_os_signal_stack_offer(signal_stack);
    if (stack_bytes)
        lapse_os_at_thread_exit(&self.exit_hook, end_thread);
    start_timer();
    errno = saved_errno;
}

static void after_fork(void)
{
    int saved_errno = errno;
    struct lapse_sampled_thread parent = self.id;
    lapse_notices_find_namespaces();
    self.id = lapse_notices_this_thread();
    struct lapse_sample_slot *slot = parent.pid ? lapse_notice_begin(LAPSE_NOTICE_FORK, &self.id) : NULL;
    if (slot) {
        slot->parent = parent;
        listed_ns = slot->time_ns;
        lapse_notice_send(slot);
    }
    has_new_samples = false;
    unsampled_closings = 0;
    lapse_os_cpu_timers_keep_signal();
    start_timer();
    errno = saved_errno;
}

static void announce_program(void)
{
    struct lapse_sampled_thread id = lapse_notices_this_thread();
    struct lapse_sample_slot *slot = lapse_notice_begin(LAPSE_NOTICE_EXEC, &id);
    if (!slot)
        return;
    slot->length = (uint32_t)lapse_os_command((char *)slot->bytes, LONGEST_COMMAND);
    listed_ns = slot->time_ns;
    lapse_notice_send(slot);
    lapse_notify_mappings(&id, listed_ns);
}

/* Another library's constructor may run before this one, and make threads. */
__attribute__((constructor)) static void start(void)
{
    if (atomic_exchange(&has_started, true))
        return;
    int saved_errno = errno;
    void *signal_stack = NULL;
    if (lapse_os_thread_id() == lapse_os_process_id() && lapse_notices_open() && lapse_os_cpu_timers_prepare(on_tick))
        signal_stack = lapse_os_signal_stack_new();
    if (signal_stack) {
        lapse_notices_find_namespaces();
        lapse_os_thread_exit_prepare();
        lapse_os_after_fork(after_fork);
        announce_program();
        begin_thread(signal_stack, 0);
        is_sampling = true;
    }
    errno = saved_errno;
}

/* Destructors of libraries may run after this, and their samples still count. */
__attribute__((destructor)) static void finish(void)
{
    if (!is_sampling)
        return;
    struct lapse_sampled_thread id = lapse_notices_this_thread();
    if (has_new_samples)
        lapse_notify_mappings(&id, listed_ns);
    lapse_notify(LAPSE_NOTICE_EXIT, &id);
}

/* Another library may now be given the addresses of one that has gone. A program that unloads many between two samples
 * is spared the listing, and the next sample makes up for it. */
static void list_again(const struct lapse_sampled_thread *id, bool had_samples)
{
    if (had_samples)
        unsampled_closings = 0;
    unsigned closings = had_samples ? 0 : ++unsampled_closings;
    if (closings <= MOST_UNSAMPLED_LISTINGS + 1)
        listed_ns = lapse_notify(LAPSE_NOTICE_UNMAPPED, id);
    if (closings <= MOST_UNSAMPLED_LISTINGS)
        lapse_notify_mappings(id, listed_ns);
}

INTERPOSED int dlclose(void *library)
{
    static int (*_Atomic next)(void *);
    if (!next)
        next = (int (*)(void *))lapse_os_library_find(RTLD_NEXT, "dlclose");
    if (!is_sampling)
        return next(library);
    int saved_errno = errno;
    struct lapse_sampled_thread id = lapse_notices_this_thread();
    bool had_samples = atomic_exchange(&has_new_samples, false);
    if (had_samples)
        lapse_notify_mappings(&id, listed_ns);
    errno = saved_errno;
    int result = next(library);
    saved_errno = errno;
    list_again(&id, had_samples);
    errno = saved_errno;
    return result;
}

/* The kernel kills a thread whose signal stack has no room for a signal. */
INTERPOSED int sigaltstack(const stack_t *stack, stack_t *old)
{
    if (stack && lapse_os_signal_stack_is_small(stack) && is_own_state())
        stop_timer();
    return lapse_os_signal_stack_set(stack, old);
}

/* Returns NULL if the thread is to go unsampled. */
static struct thread_launch *prepare_launch(struct thread_launch launch, const pthread_attr_t *attributes)
{
    start();
    int saved_errno = errno;
    launch.stack_bytes = is_sampling ? lapse_os_thread_stack_bytes(attributes) : 0;
    struct thread_launch *kept = launch.stack_bytes ? lapse_os_signal_stack_new() : NULL;
    if (kept)
        *kept = launch;
    errno = saved_errno;
    return kept;
}

static int finish_launch(struct thread_launch *launch, int error)
{
    int saved_errno = errno;
    if (error)
        lapse_os_signal_stack_free(launch);
    lapse_os_cpu_timers_keep_signal();
    errno = saved_errno;
    return error;
}

static void *run_thread(void *kept)
{
    struct thread_launch launch = *(struct thread_launch *)kept;
    begin_thread(kept, launch.stack_bytes);
    return launch.run(launch.argument);
}

static int run_c11_thread(void *kept)
{
    struct thread_launch launch = *(struct thread_launch *)kept;
    begin_thread(kept, launch.stack_bytes);
    return launch.run_c11(launch.argument);
}

INTERPOSED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
    static __typeof__(pthread_create) *_Atomic next;
    if (!next)
        next = (__typeof__(pthread_create) *)lapse_os_library_find(RTLD_NEXT, "pthread_create");
    struct thread_launch *launch =
        prepare_launch((struct thread_launch){ .run = run, .argument = argument }, attributes);
    return launch ? finish_launch(launch, next(thread, attributes, run_thread, launch))
                  : next(thread, attributes, run, argument);
}

INTERPOSED int thrd_create(pthread_t *thread, int (*run)(void *), void *argument)
{
    static __typeof__(thrd_create) *_Atomic next;
    if (!next)
        next = (__typeof__(thrd_create) *)lapse_os_library_find(RTLD_NEXT, "thrd_create");
    struct thread_launch *launch = prepare_launch((struct thread_launch){ .run_c11 = run, .argument = argument }, NULL);
    return launch ? finish_launch(launch, next(thread, run_c11_thread, launch)) : next(thread, run, argument);
}
