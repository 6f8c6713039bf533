/* The program can write anywhere in the queue, so each slot's header is copied and then checked. */
#include "tool/sample/timer/timers.h"

#include "runtime/os/clock.h"
#include "runtime/os/process.h"
#include "runtime/run/sample_queue.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/utsname.h>
#include <time.h>

/* Before this release Linux raised a CPU timer's signal from the tick's interrupt, even in a system call. */
#if defined(__aarch64__)
#define FIRST_SAFE_RELEASE "5.17"
#else
#define FIRST_SAFE_RELEASE "5.10"
#endif

enum { LEAST_SLOTS = 256, SLOTS_PER_CORE = 64, PATIENCE_MS = 10, WRONG_LEAD_NS = 1000000000 };

struct timer_source {
    struct sample_source source;
    struct lapse_sample_queue *queue;
    uint32_t slot_count;
    int64_t clock_offset_ns;
    GArray *full; /* of struct full_slot */
};

struct full_slot {
    uint64_t time_ns;
    uint32_t index;
    struct task_id id;
};

static struct task_id id_of(struct lapse_sampled_thread thread)
{
    return (struct task_id){ thread.pid_namespace, thread.pid, thread.tid };
}

static int compare_slots(const void *left, const void *right)
{
    const struct full_slot *a = left, *b = right;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

static void take_sample(struct tasks *tasks, const struct lapse_sample_slot *slot, struct full_slot found,
                        size_t length)
{
    struct raw_sample sample = { .time_ns = found.time_ns,
                                 .weight = MAX(slot->weight, 1),
                                 .is_in_kernel = slot->notice == LAPSE_NOTICE_KERNEL_SAMPLE,
                                 .registers = slot->registers };
    sample.stack = (struct stack_copy){ sample.registers.of[LAPSE_OS_STACK_POINTER], slot->bytes, length };
    tasks_refresh_name(tasks, found.id, found.time_ns);
    tasks_add_sample(tasks, tasks_find(tasks, found.id, found.time_ns), &sample);
}

/* Only a sampled thread says when it exits, so other notices are taken as the main thread's. That one is never said to
 * exit, so a process stays until it ends. */
static void take_notice(struct tasks *tasks, const struct lapse_sample_slot *slot, struct full_slot found)
{
    size_t length = MIN(*(const volatile uint32_t *)&slot->length, sizeof slot->bytes);
    uint32_t notice = slot->notice;
    g_autofree char *text =
        notice == LAPSE_NOTICE_EXEC || notice == LAPSE_NOTICE_MAPPINGS ? g_malloc0(length + 1) : NULL;
    if (text)
        memcpy(text, slot->bytes, length);

    if (notice == LAPSE_NOTICE_SAMPLE || notice == LAPSE_NOTICE_KERNEL_SAMPLE) {
        take_sample(tasks, slot, found, length);
    } else if (notice == LAPSE_NOTICE_EXEC) {
        g_autofree char *name = g_path_get_basename(text);
        tasks_exec(tasks, found.id, name, text, length, found.time_ns);
    } else if (notice == LAPSE_NOTICE_FORK) {
        tasks_fork(tasks, leader_of(id_of(slot->parent)), found.id, found.time_ns);
    } else if (notice == LAPSE_NOTICE_MAPPINGS) {
        code_map_add_listed(task_code_map(tasks_find(tasks, leader_of(found.id), found.time_ns)), text);
    } else if (notice == LAPSE_NOTICE_UNMAPPED) {
        code_map_forget(task_code_map(tasks_find(tasks, leader_of(found.id), found.time_ns)));
    } else if (notice == LAPSE_NOTICE_THREAD_EXIT && found.id.tid != found.id.pid) {
        tasks_exit(tasks, found.id);
    } else if (notice == LAPSE_NOTICE_EXIT) {
        tasks_expect_exit(tasks, found.id);
    }
}

static void drain(struct sample_source *source, struct tasks *tasks, bool is_last)
{
    struct timer_source *timers = (struct timer_source *)source;
    struct lapse_sample_queue *queue = timers->queue;
    uint64_t now_ns = lapse_os_monotonic_ns();
    GArray *full = g_array_set_size(timers->full, 0);
    for (uint32_t i = 0; i < timers->slot_count; i++) {
        /* Acquire, paired with the release in lapse_notice_send(). */
        if (atomic_load_explicit(&queue->states[i], memory_order_acquire) != LAPSE_SLOT_FULL)
            continue;
        struct full_slot found = { queue->slots[i].time_ns + (uint64_t)timers->clock_offset_ns, i,
                                   id_of(queue->slots[i].thread) };
        /* A time far ahead is a wrong one, which would hold its slot for ever. */
        if (is_last || found.time_ns + SETTLING_NS <= now_ns || found.time_ns > now_ns + WRONG_LEAD_NS)
            g_array_append_val(full, found);
    }
    g_array_sort(full, compare_slots);
    for (guint i = 0; i < full->len; i++) {
        struct full_slot found = g_array_index(full, struct full_slot, i);
        take_notice(tasks, &queue->slots[found.index], found);
        /* Release, paired with the acquire in lapse_notice_begin(). */
        atomic_store_explicit(&queue->states[found.index], LAPSE_SLOT_FREE, memory_order_release);
    }
    tasks_add_lost(tasks, atomic_exchange(&queue->lost, 0));
}

static void close_source(struct sample_source *source)
{
    struct timer_source *timers = (struct timer_source *)source;
    timers->queue->is_closed = true;
    shmdt(timers->queue);
    g_array_unref(timers->full);
    g_free(timers);
}

/* Linux lets others attach to memory that is marked for removal, so nothing is left behind however the run ends. */
static struct lapse_sample_queue *make_queue(uint32_t slot_count, int *id)
{
    struct lapse_sample_queue *queue;
    *id = shmget(IPC_PRIVATE, sizeof *queue + slot_count * sizeof *queue->slots, IPC_CREAT | SHM_NORESERVE | 0600);
    if (*id < 0)
        return NULL;
    queue = shmat(*id, NULL, 0);
    shmctl(*id, IPC_RMID, NULL);
    return queue == (void *)-1 ? NULL : queue;
}

struct sample_source *timers_open(uint64_t period_ns, char ***environment, char **obstacle)
{
    struct utsname system;
    if (uname(&system) == 0 && strverscmp(system.release, FIRST_SAFE_RELEASE) < 0) {
        *obstacle = g_strdup("before Linux " FIRST_SAFE_RELEASE " a timer would interrupt the program's system calls");
        return NULL;
    }
    uint32_t slot_count = MIN(LEAST_SLOTS + SLOTS_PER_CORE * g_get_num_processors(), LAPSE_MOST_SAMPLE_SLOTS);
    int id;
    struct lapse_sample_queue *queue = make_queue(slot_count, &id);
    if (!queue) {
        *obstacle = g_strdup_printf("timers need System V shared memory (%s)", g_strerror(errno));
        return NULL;
    }
    /* The coarse clock moves once a tick. */
    struct timespec tick = { 0 };
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    queue->token = lapse_os_random() | 1;
    queue->pid_namespace = lapse_os_process_id_namespace();
    queue->tick_ns = (uint64_t)tick.tv_nsec;
    queue->period_ns = MAX(period_ns, queue->tick_ns);
    queue->slot_count = slot_count;
    g_autofree char *setting = g_strdup_printf("%d:%" PRIu64, id, queue->token);
    *environment = g_environ_setenv(*environment, LAPSE_SAMPLE_QUEUE_VARIABLE, setting, true);

    struct timer_source *timers = g_new(struct timer_source, 1);
    *timers = (struct timer_source){ .source = { "timer", queue->period_ns, PATIENCE_MS, drain, close_source },
                                     .queue = queue,
                                     .slot_count = slot_count,
                                     .full = g_array_new(false, false, sizeof(struct full_slot)) };
    lapse_os_monotonic_offset(&timers->clock_offset_ns);
    return &timers->source;
}

bool timers_have_reached_any(const struct sample_source *source)
{
    return ((const struct timer_source *)source)->queue->slots[0].time_ns != 0;
}
