/* The kernel lets children inherit an event that has a buffer only if it is for one processor. So there is an event for
 * each processor and each thread that is attached to, and all those of a processor share its ring. */
#include "tool/sample/perf/events.h"

#include "runtime/os/clock.h"
#include "runtime/os/process.h"
#include "tool/sample/perf/obstacle.h"
#include "tool/sample/perf/records.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LARGEST_RING = 4 << 20,
    SMALLEST_RING = 128 << 10,
    ALL_RINGS = 128 << 20,
    LARGEST_STACK = 32 << 10,
    SAMPLES_IN_A_RING = 32, /* at least, so a small ring means less of each stack */
    LONGEST_PATIENCE_MS = 20,
    MOST_ATTACHING_PASSES = 8,
};

struct perf_source {
    struct sample_source source;
    struct perf_event_attr attributes;
    int64_t clock_offset_ns;
    struct perf_cpu *cpus;
    size_t cpu_count;
    GArray *events; /* of descriptors */
    uint32_t first_tid;
};

static void close_events(struct perf_source *perf)
{
    for (size_t i = 0; i < perf->cpu_count; i++)
        perf_ring_unmap(&perf->cpus[i].ring);
    for (guint i = 0; i < perf->events->len; i++)
        close(g_array_index(perf->events, int, i));
    g_array_set_size(perf->events, 0);
}

static void close_source(struct sample_source *source)
{
    struct perf_source *perf = (struct perf_source *)source;
    close_events(perf);
    g_array_unref(perf->events);
    g_free(perf->cpus);
    g_free(perf);
}

static void drain_until(struct perf_source *perf, struct tasks *tasks, uint64_t horizon_ns)
{
    struct perf_reading reading = { &perf->attributes, tasks, perf->clock_offset_ns };
    perf_records_drain(&reading, perf->cpus, perf->cpu_count, horizon_ns);
}

static void drain(struct sample_source *source, struct tasks *tasks, bool is_last)
{
    drain_until((struct perf_source *)source, tasks, lapse_os_monotonic_ns() - (is_last ? 0 : SETTLING_NS));
}

/* Returns 0, an errno from opening an event, or the negated errno from mapping a ring. */
static int attach_thread(struct perf_source *perf, uint32_t tid, size_t ring_bytes)
{
    for (size_t i = 0; i < perf->cpu_count; i++) {
        struct perf_cpu *cpu = &perf->cpus[i];
        int event = (int)syscall(SYS_perf_event_open, &perf->attributes, tid, (int)i, -1, PERF_FLAG_FD_CLOEXEC);
        if (event < 0)
            return errno;
        g_array_append_val(perf->events, event);
        if (cpu->ring.control ? ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, cpu->event) != 0
                              : !perf_ring_map(&cpu->ring, cpu->event = event, ring_bytes))
            return -errno;
    }
    return 0;
}

static int try_opening(struct perf_source *perf, uint32_t tid, size_t ring_bytes, bool sees_kernel)
{
    uint32_t stack_bytes = (uint32_t)MIN(ring_bytes / SAMPLES_IN_A_RING, LARGEST_STACK);
    perf->attributes = perf_attributes(perf->source.period_ns, stack_bytes, sees_kernel);
    perf->attributes.disabled = perf->attributes.enable_on_exec = !tid;
    /* Nobody waits on a ring, so the kernel should seldom trouble to wake anyone. */
    perf->attributes.watermark = 1;
    perf->attributes.wakeup_watermark = (uint32_t)ring_bytes;
    uint64_t filling_ms = ring_bytes / stack_bytes * perf->source.period_ns / 1000000;
    perf->source.patience_ms = (int)CLAMP(filling_ms / 6, 1, LONGEST_PATIENCE_MS);
    int error = attach_thread(perf, tid, ring_bytes);
    if (error)
        close_events(perf);
    return error;
}

/* Asks for less until the kernel agrees: an ordinary user may not see into it, and may lock only so much memory. */
static int open_rings(struct perf_source *perf, uint32_t tid)
{
    size_t ring_bytes = LARGEST_RING;
    while (ring_bytes * perf->cpu_count > ALL_RINGS && ring_bytes > SMALLEST_RING)
        ring_bytes /= 2;
    for (bool sees_kernel = true;;) {
        int error = try_opening(perf, tid, ring_bytes, sees_kernel);
        if (error > 0 && sees_kernel)
            sees_kernel = false;
        else if (error < 0 && ring_bytes > SMALLEST_RING)
            ring_bytes /= 2;
        else
            return error;
    }
}

static void append_numbers(GArray *numbers, const char *text)
{
    char *end;
    for (uint32_t number; (number = (uint32_t)g_ascii_strtoull(text, &end, 10)); text = end)
        g_array_append_val(numbers, number);
}

static GArray *list_threads(uint32_t pid)
{
    GArray *tids = g_array_new(false, false, sizeof(uint32_t));
    g_autofree char *path = g_strdup_printf("/proc/%u/task", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        append_numbers(tids, name);
    return tids;
}

struct sample_source *perf_events_open(uint32_t pid, uint64_t period_ns, char **obstacle)
{
    if ((*obstacle = perf_general_obstacle()))
        return NULL;
    struct perf_source *perf = g_new(struct perf_source, 1);
    *perf = (struct perf_source){
        .source = { .name = "perf_event", .period_ns = period_ns, .drain = drain, .close = close_source },
        .cpu_count = (size_t)MAX(sysconf(_SC_NPROCESSORS_CONF), 1),
        .events = g_array_new(false, false, sizeof(int)),
    };
    perf->cpus = g_new0(struct perf_cpu, perf->cpu_count);
    lapse_os_monotonic_offset(&perf->clock_offset_ns);
    int error = open_rings(perf, perf->first_tid = pid);
    g_autoptr(GArray) tids = list_threads(pid);
    for (guint i = 0; error == ESRCH && i < tids->len; i++)
        error = open_rings(perf, perf->first_tid = g_array_index(tids, uint32_t, i));
    if (!error)
        return &perf->source;
    *obstacle = perf_obstacle_of(error, pid);
    close_source(&perf->source);
    return NULL;
}

struct attachment {
    struct perf_source *perf;
    struct tasks *tasks;
    GHashTable *seen_tids;
    unsigned refused;
};

/* A thread that began after its maker was attached to has inherited the events, and a record has told of it. */
static void attach_if_new(struct attachment *attachment, struct task_id id)
{
    struct perf_source *perf = attachment->perf;
    if (!g_hash_table_add(attachment->seen_tids, GUINT_TO_POINTER(id.tid)))
        return;
    uint64_t now_ns = lapse_os_monotonic_ns();
    drain_until(perf, attachment->tasks, now_ns);
    if (tasks_has(attachment->tasks, id))
        return;
    int error = id.tid == perf->first_tid ? 0 : attach_thread(perf, id.tid, 0);
    attachment->refused += error && error != ESRCH;
    if (!error)
        code_map_refresh(task_code_map(tasks_find(attachment->tasks, id, now_ns)), now_ns);
}

static void attach_family(struct attachment *attachment, uint32_t eldest)
{
    g_autoptr(GArray) pids = g_array_append_val(g_array_new(false, false, sizeof(uint32_t)), eldest);
    for (guint i = 0; i < pids->len; i++) {
        uint32_t pid = g_array_index(pids, uint32_t, i);
        g_autoptr(GArray) tids = list_threads(pid);
        for (guint j = 0; j < tids->len && pid != (uint32_t)getpid(); j++) {
            uint32_t tid = g_array_index(tids, uint32_t, j);
            attach_if_new(attachment, (struct task_id){ 0, pid, tid });
            g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/children", pid, tid);
            g_autofree char *children = NULL;
            if (g_file_get_contents(path, &children, NULL, NULL))
                append_numbers(pids, children);
        }
    }
}

unsigned perf_events_attach(struct sample_source *source, struct tasks *tasks, uint32_t pid)
{
    g_autoptr(GHashTable) seen_tids = g_hash_table_new(NULL, NULL);
    struct attachment attachment = { (struct perf_source *)source, tasks, seen_tids, 0 };
    for (guint pass = 0, seen = G_MAXUINT; pass < MOST_ATTACHING_PASSES && seen != g_hash_table_size(seen_tids);
         pass++) {
        seen = g_hash_table_size(seen_tids);
        attach_family(&attachment, pid);
    }
    return attachment.refused;
}
