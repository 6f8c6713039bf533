/* The processes and threads that are being sampled. A sampler tells of their events in order of time, and of each
 * sample. One that it has not told of is looked up in /proc. */
#ifndef LAPSE_SAMPLE_PROCESS_TASKS_H
#define LAPSE_SAMPLE_PROCESS_TASKS_H

#include "tool/sample/capture_watch.h"
#include "tool/sample/unwind/stack.h"

struct task_id {
    uint32_t pid_namespace; /* 0 if the other two are as `lapse record` sees them */
    uint32_t pid;
    uint32_t tid;
};

static inline struct task_id leader_of(struct task_id id)
{
    return (struct task_id){ id.pid_namespace, id.pid, id.pid };
}

/* What perf/kernel_time.c keeps of a thread. */
struct cpu_account {
    int64_t unsampled_ns;
    uint64_t counted_ns; /* once it is checked, this goes with the scheduler's total */
    uint64_t switches;   /* since the last check */
    uint64_t gaps;       /* at the last check */
    bool is_checked;
};

struct task {
    struct task_process *process;
    uint32_t own_tid; /* the id that it knows itself by, which its scopes are recorded under */
    char name[16];
    uint64_t named_ns; /* when the name was last read from /proc */
    struct cpu_account account;
};

struct tasks;

/* Takes over `capture`, which is NULL if the run has no capture range. */
struct tasks *tasks_new(struct namer *namer, struct capture_watch *capture);
void tasks_free(struct tasks *tasks);

/* The result lasts until the next event. */
struct task *tasks_find(struct tasks *tasks, struct task_id id, uint64_t time_ns);
bool tasks_has(const struct tasks *tasks, struct task_id id);
struct code_map *task_code_map(struct task *task);

/* `child` is a new thread or a new process. */
void tasks_fork(struct tasks *tasks, struct task_id parent, struct task_id child, uint64_t time_ns);
/* `arguments` has a zero after each. If it is NULL, they are read from /proc. */
void tasks_exec(struct tasks *tasks, struct task_id id, const char *name, const char *arguments, size_t argument_bytes,
                uint64_t time_ns);
void tasks_exit(struct tasks *tasks, struct task_id id);
/* For a process whose end will not be told: it is forgotten once it has had no sample for a second or two. */
void tasks_expect_exit(struct tasks *tasks, struct task_id id);

/* For a sampler that is not told when a thread changes its name. It reads the name only now and then. */
void tasks_refresh_name(struct tasks *tasks, struct task_id id, uint64_t time_ns);

/* The scheduler's total for the thread, or 0 if it can't be read. */
uint64_t tasks_read_cpu_ns(const struct tasks *tasks, struct task_id id);

void tasks_add_sample(struct tasks *tasks, struct task *task, const struct raw_sample *sample);
void tasks_add_lost(struct tasks *tasks, uint64_t count);

/* Call it now and then. It forgets processes that ended unseen, and closes files that no process has mapped. */
void tasks_tidy(struct tasks *tasks);

#endif
