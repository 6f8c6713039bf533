/* A run is timed from one switch's record to the next. That leaves out a microsecond or two of each switch, which the
 * scheduler does charge to the thread. So a thread that switches often is checked against the scheduler's total. */
#include "tool/sample/perf/kernel_time.h"

#include "runtime/os/clock.h"

enum { SWITCHES_BETWEEN_CHECKS = 256 };

/* Each of the thread's own samples pays for one period. Another half is left in hand, for a sample that is only late.
 */
void kernel_time_add_run(struct tasks *tasks, struct task *task, uint64_t since_ns, uint64_t until_ns,
                         uint64_t period_ns)
{
    struct cpu_account *account = &task->account;
    account->counted_ns += until_ns - since_ns;
    account->unsampled_ns += (int64_t)(until_ns - since_ns);
    while (account->unsampled_ns >= (int64_t)(period_ns * 3 / 2)) {
        account->unsampled_ns -= (int64_t)period_ns;
        uint64_t due_ns = until_ns - MIN((uint64_t)account->unsampled_ns, until_ns - since_ns);
        tasks_add_sample(tasks, task, &(struct raw_sample){ .time_ns = due_ns, .weight = 1, .is_in_kernel = true });
    }
}

void kernel_time_add_sample(struct task *task, uint64_t period_ns)
{
    task->account.unsampled_ns -= (int64_t)period_ns;
}

bool kernel_time_add_switch(struct task *task)
{
    return ++task->account.switches == SWITCHES_BETWEEN_CHECKS;
}

/* The thread may have run since the horizon, so only what exceeds that is certain to have been left out. The first
 * check, and the first after a gap, only set the count: what is missing then need not have been in the kernel. */
void kernel_time_check(struct tasks *tasks, struct task_id id, uint64_t horizon_ns, uint64_t gaps)
{
    if (!tasks_has(tasks, id))
        return;
    struct cpu_account *account = &tasks_find(tasks, id, horizon_ns)->account;
    account->switches = 0;
    uint64_t charged_ns = tasks_read_cpu_ns(tasks, id), ahead_ns = lapse_os_monotonic_ns() - horizon_ns;
    if (!charged_ns)
        return;
    if (!account->is_checked || account->gaps != gaps) {
        account->is_checked = true;
        account->gaps = gaps;
        account->counted_ns = charged_ns;
    } else if (charged_ns > account->counted_ns + ahead_ns) {
        account->unsampled_ns += (int64_t)(charged_ns - ahead_ns - account->counted_ns);
        account->counted_ns = charged_ns - ahead_ns;
    }
}
