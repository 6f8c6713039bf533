/* Adds up how long the threads waited for a core. One that did little but sleep is left out, or a pool of idle threads
 * would hide how crowded the others were. */
#include "tool/analyze/walk/walker.h"

#define LEAST_BUSY_SHARE 0.1 /* of the time for which the busiest thread was able to run */

static double runnable_ns(const struct walked_thread *thread)
{
    return thread->passes ? (double)thread->usage.covered_ns - (double)thread->usage.sums.of[USAGE_BLOCKED] : 0;
}

static int compare_times(gconstpointer left, gconstpointer right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static uint32_t most_at_once(GArray *starts, GArray *ends)
{
    g_array_sort(starts, compare_times);
    g_array_sort(ends, compare_times);
    uint32_t most = 0;
    for (guint started = 0, ended = 0; started < starts->len; started++) {
        while (ended < started && g_array_index(ends, int64_t, ended) <= g_array_index(starts, int64_t, started))
            ended++;
        most = MAX(most, started + 1 - ended);
    }
    return most;
}

struct crowding walk_crowding(const struct walker *walker)
{
    double busiest_ns = 0, cpu_ns = 0;
    for (uint32_t id = 0; id < walker->thread_count; id++)
        busiest_ns = MAX(busiest_ns, runnable_ns(&walker->threads[id]));
    struct crowding crowding = { 0 };
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(GArray) ends = g_array_new(false, false, sizeof(int64_t));
    const struct process *first = NULL;
    for (uint32_t id = 0; id < walker->thread_count; id++) {
        const struct thread_usage *usage = &walker->threads[id].usage;
        if (runnable_ns(&walker->threads[id]) <= LEAST_BUSY_SHARE * busiest_ns)
            continue;
        const struct process *process = walker_process(walker, id);
        crowding.cores = first ? crowding.cores : process->cores;
        first = first ? first : process;
        /* Fibers share threads, so their number says nothing, and the time of a suspended one is another's. */
        bool is_fiber = model_thread(walker->model, id)->tid >= LAPSE_FIRST_FIBER_ID;
        if (is_fiber || process->cores != first->cores || process->input != first->input ||
            !g_str_equal(process->host, first->host))
            crowding.cores = 0;
        crowding.covered_ns += is_fiber ? runnable_ns(&walker->threads[id]) : (double)usage->covered_ns;
        crowding.preempted_ns += (double)usage->sums.of[USAGE_PREEMPTED];
        cpu_ns += runnable_ns(&walker->threads[id]) - (double)usage->sums.of[USAGE_PREEMPTED];
        int64_t end_ns = window_clamp(walker, usage->read_ns);
        g_array_append_val(starts, usage->first_ns);
        g_array_append_val(ends, end_ns);
    }
    if (!first)
        return crowding;
    crowding.threads = most_at_once(starts, ends);
    /* Threads that were each bound to cores of their own may have had more between them than their process says. */
    double length_ns = (double)(g_array_index(ends, int64_t, ends->len - 1) - g_array_index(starts, int64_t, 0));
    if (cpu_ns > 1.05 * crowding.cores * length_ns)
        crowding.cores = 0;
    return crowding;
}
