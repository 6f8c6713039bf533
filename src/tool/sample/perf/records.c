/* The layouts are those that linux/perf_event.h draws, for the attributes that are set here. */
#include "tool/sample/perf/records.h"

#include "runtime/os/clock.h"
#include "tool/sample/perf/kernel_time.h"

#include <string.h>
#include <time.h>

/* DWARF's number for each register of the mask, in the order of the kernel's `enum perf_event_x86_regs`. */
#if defined(__x86_64__)
static const uint64_t register_mask = 0xff01ff;
static const uint8_t register_numbers[] = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15 };
#define REGISTER_NUMBER(index) register_numbers[index]
#else
static const uint64_t register_mask = (1ULL << LAPSE_OS_REGISTERS) - 1;
#define REGISTER_NUMBER(index) (index)
#endif

enum {
    LONGEST_THROTTLING_NS = 10000000, /* the next tick ends it, if the thread is still running */
    RECENT_RECORDS = 4096,
};

/* It starts a sample, and ends every other record. */
struct perf_stamp {
    uint32_t pid, tid;
    uint64_t time_ns;
};

struct perf_sample {
    struct perf_stamp stamp;
    uint64_t abi; /* if this is PERF_SAMPLE_REGS_ABI_NONE, the record ends with one more word */
    uint64_t registers[LAPSE_OS_REGISTERS];
    uint64_t room; /* for the stack. Unless it is 0, a word after the room says how much of it is filled */
    uint8_t stack[];
};

struct perf_mapping {
    uint32_t pid, tid;
    uint64_t address, bytes, offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
    char path[];
};

struct perf_name {
    uint32_t pid, tid;
    char name[];
};

struct perf_lineage {
    uint32_t pid, parent_pid, tid, parent_tid;
};

struct perf_loss {
    uint64_t event, records;
};

struct perf_event_attr perf_attributes(uint64_t period_ns, uint32_t stack_bytes, bool sees_kernel)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(struct perf_event_attr),
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = period_ns,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = register_mask,
        .sample_stack_user = stack_bytes,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .inherit = 1,
        .exclude_kernel = !sees_kernel,
        .context_switch = !sees_kernel,
        .exclude_hv = 1,
        .mmap = 1,
        .mmap2 = 1,
        .comm = 1,
        .comm_exec = 1,
        .task = 1,
    };
}

static void count_running_time(const struct perf_reading *reading, struct perf_cpu *cpu, uint64_t time_ns)
{
    if (time_ns <= cpu->counted_ns)
        return;
    if (reading->attributes->exclude_kernel && tasks_has(reading->tasks, cpu->running))
        kernel_time_add_run(reading->tasks, tasks_find(reading->tasks, cpu->running, time_ns), cpu->counted_ns, time_ns,
                            reading->attributes->sample_period);
    cpu->counted_ns = time_ns;
}

/* Silence then means loss, and not time in the kernel. */
static void note_gap(struct perf_cpu *cpu)
{
    cpu->running = (struct task_id){ 0 };
    cpu->gaps++;
}

static void take_sample(const struct perf_reading *reading, struct task *task, const struct perf_event_header *header,
                        uint64_t time_ns)
{
    const struct perf_sample *record = (const void *)(header + 1);
    struct raw_sample sample = { .time_ns = time_ns,
                                 .weight = 1,
                                 .is_in_kernel =
                                     (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER };
    if (record->abi != PERF_SAMPLE_REGS_ABI_NONE)
        for (size_t i = 0; i < LAPSE_OS_REGISTERS; i++)
            sample.registers.of[REGISTER_NUMBER(i)] = record->registers[i];
    if (record->abi == PERF_SAMPLE_REGS_ABI_64 && record->room)
        sample.stack = (struct stack_copy){ sample.registers.of[LAPSE_OS_STACK_POINTER], record->stack,
                                            (size_t) * (const uint64_t *)(const void *)(record->stack + record->room) };
    /* A process that is exiting has given up its stack. */
    if (sample.is_in_kernel && !sample.stack.length)
        sample.registers = (struct lapse_os_registers){ 0 };
    kernel_time_add_sample(task, reading->attributes->sample_period);
    tasks_add_sample(reading->tasks, task, &sample);
}

static void take_mapping(struct task *task, const struct perf_mapping *record, uint64_t time_ns)
{
    code_map_add(task_code_map(task), &(struct mapped_file){ { record->address, record->address + record->bytes },
                                                             record->offset,
                                                             record->inode,
                                                             record->path,
                                                             (int64_t)(lapse_os_monotonic_ns() - time_ns) });
}

static void take_name(struct tasks *tasks, const struct perf_event_header *header, uint64_t time_ns)
{
    const struct perf_name *record = (const void *)(header + 1);
    struct task_id id = { 0, record->pid, record->tid };
    if (header->misc & PERF_RECORD_MISC_COMM_EXEC) {
        tasks_exec(tasks, id, record->name, NULL, 0, time_ns);
    } else {
        struct task *task = tasks_find(tasks, id, time_ns);
        g_strlcpy(task->name, record->name, sizeof task->name);
    }
}

static void count_record(struct perf_cpu *cpu, uint32_t type)
{
    cpu->samples += type == PERF_RECORD_SAMPLE;
    cpu->switches += type == PERF_RECORD_SWITCH;
    while (cpu->samples + cpu->switches > RECENT_RECORDS) {
        cpu->samples -= cpu->samples / 2;
        cpu->switches /= 2;
    }
}

/* The kernel counts the records that it lost, whatever their kind. A ring with no room for a sample may still take the
 * small records of switches, and then those lost are the samples that were due in the silence. Otherwise they are taken
 * to be mixed as the recent ones were. */
static uint64_t samples_among(const struct perf_cpu *cpu, uint64_t lost_records, uint64_t silent_periods)
{
    if (!cpu->switches || (lost_records + 1 >= silent_periods && lost_records <= silent_periods + 1))
        return lost_records;
    uint64_t recent = cpu->samples + cpu->switches;
    return MIN((lost_records * cpu->samples + recent - 1) / recent, silent_periods + 1);
}

static void take_loss(const struct perf_reading *reading, struct perf_cpu *cpu, const struct perf_loss *record,
                      uint64_t silence_ns)
{
    uint64_t samples = samples_among(cpu, record->records, silence_ns / reading->attributes->sample_period);
    cpu->samples += samples;
    cpu->switches += reading->attributes->context_switch ? record->records - samples : 0;
    tasks_add_lost(reading->tasks, samples);
}

/* Adds to `to_check` a thread that is due for kernel_time_check(). */
static void take_record(const struct perf_reading *reading, struct perf_cpu *cpu,
                        const struct perf_event_header *header, uint64_t time_ns, GArray *to_check)
{
    const void *body = header + 1;
    const struct perf_lineage *lineage = body;
    const struct perf_stamp *stamp =
        header->type == PERF_RECORD_SAMPLE ? body : (const void *)((const char *)header + header->size - sizeof *stamp);
    struct task_id id = { 0, stamp->pid, stamp->tid };
    struct tasks *tasks = reading->tasks;
    uint64_t silence_ns = time_ns - MIN(cpu->recorded_ns, time_ns);
    cpu->recorded_ns = time_ns;
    count_record(cpu, header->type);
    if (header->type == PERF_RECORD_LOST || cpu->throttled_ns)
        note_gap(cpu);
    count_running_time(reading, cpu, time_ns);
    /* Only a thread that is running writes a record. */
    cpu->running = id;

    switch (header->type) {
    case PERF_RECORD_SAMPLE:
        take_sample(reading, tasks_find(tasks, id, time_ns), header, time_ns);
        break;
    case PERF_RECORD_MMAP2:
        take_mapping(tasks_find(tasks, id, time_ns), body, time_ns);
        break;
    case PERF_RECORD_COMM:
        take_name(tasks, header, time_ns);
        break;
    case PERF_RECORD_FORK:
        tasks_fork(tasks, (struct task_id){ 0, lineage->parent_pid, lineage->parent_tid },
                   (struct task_id){ 0, lineage->pid, lineage->tid }, time_ns);
        break;
    case PERF_RECORD_EXIT:
        tasks_exit(tasks, (struct task_id){ 0, lineage->pid, lineage->tid });
        cpu->running = (struct task_id){ 0 };
        break;
    case PERF_RECORD_SWITCH:
        if (header->misc & PERF_RECORD_MISC_SWITCH_OUT)
            cpu->running = (struct task_id){ 0 };
        else if (tasks_has(tasks, id) && kernel_time_add_switch(tasks_find(tasks, id, time_ns)))
            g_array_append_val(to_check, id);
        break;
    case PERF_RECORD_LOST:
        take_loss(reading, cpu, body, silence_ns);
        break;
    case PERF_RECORD_THROTTLE:
        cpu->throttled_ns = time_ns;
        break;
    case PERF_RECORD_UNTHROTTLE:
        if (cpu->throttled_ns)
            tasks_add_lost(tasks, MIN(time_ns - cpu->throttled_ns, LONGEST_THROTTLING_NS) /
                                      reading->attributes->sample_period);
        cpu->throttled_ns = 0;
        break;
    default:
        break;
    }
}

/* Of the processor's next record, or UINT64_MAX. */
static uint64_t next_time(const struct perf_reading *reading, const struct perf_cpu *cpu)
{
    const struct perf_event_header *header = perf_ring_peek(&cpu->ring);
    if (!header)
        return UINT64_MAX;
    size_t stamp = header->type == PERF_RECORD_SAMPLE ? sizeof *header : header->size - sizeof(struct perf_stamp);
    return perf_ring_word(&cpu->ring, stamp + offsetof(struct perf_stamp, time_ns)) +
           (uint64_t)reading->clock_offset_ns;
}

void perf_records_drain(const struct perf_reading *reading, struct perf_cpu *cpus, size_t count, uint64_t horizon_ns)
{
    g_autofree uint64_t *spare = g_malloc(LONGEST_PERF_RECORD);
    g_autoptr(GArray) to_check = g_array_new(false, false, sizeof(struct task_id));
    g_autofree uint64_t *times = g_new0(uint64_t, count);
    for (size_t i = 0; i < count; i++) {
        cpus[i].is_full = perf_ring_look(&cpus[i].ring) < LONGEST_PERF_RECORD;
        times[i] = next_time(reading, &cpus[i]);
    }
    for (;;) {
        size_t first = 0;
        for (size_t i = 1; i < count; i++)
            first = times[i] < times[first] ? i : first;
        if (times[first] > horizon_ns)
            break;
        take_record(reading, &cpus[first], perf_ring_record(&cpus[first].ring, spare), times[first], to_check);
        perf_ring_advance(&cpus[first].ring);
        times[first] = next_time(reading, &cpus[first]);
    }
    /* A thread may stay in the kernel for long with no record. */
    uint64_t gaps = 0;
    for (size_t i = 0; i < count; i++) {
        if (cpus[i].is_full || cpus[i].throttled_ns)
            note_gap(&cpus[i]);
        count_running_time(reading, &cpus[i], horizon_ns);
        gaps += cpus[i].gaps;
    }
    for (guint i = 0; i < to_check->len; i++)
        kernel_time_check(reading->tasks, g_array_index(to_check, struct task_id, i), horizon_ns, gaps);
}
