/* For an ordinary user, the kernel drops the samples that fall within itself. This makes up for them: the CPU time that
 * a thread's samples don't account for becomes samples in the kernel, with no stack. */
#ifndef LAPSE_SAMPLE_PERF_KERNEL_TIME_H
#define LAPSE_SAMPLE_PERF_KERNEL_TIME_H

#include "tool/sample/process/tasks.h"

/* The thread ran from `since_ns` to `until_ns`. */
void kernel_time_add_run(struct tasks *tasks, struct task *task, uint64_t since_ns, uint64_t until_ns,
                         uint64_t period_ns);
void kernel_time_add_sample(struct task *task, uint64_t period_ns);

/* Returns true once the thread is due for kernel_time_check(), and not again before that. */
bool kernel_time_add_switch(struct task *task);

/* Asks the scheduler how long the thread has run. Its runs must have been added up to `horizon_ns`. `gaps` counts the
 * times that any records were lost. */
void kernel_time_check(struct tasks *tasks, struct task_id id, uint64_t horizon_ns, uint64_t gaps);

#endif
