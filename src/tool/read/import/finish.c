/* Takes an import from its last event to where it can be replayed, and adds its processes and threads to the model. */
#include "tool/read/import/number.h"
#include "tool/read/import/producers.h"
#include "tool/read/keys.h"

#include <string.h>

/* September 2001. Times past it count from 1970, since no machine has been up for that long. */
#define LEAST_WALL_NS INT64_C(1000000000000000000)

/* An id that is not a 64-bit integer gets the lowest number that the file doesn't use, and serves as the name. */
static void identify(struct import *import, const struct imported_task *task, int64_t *unused, int64_t *id,
                     const char **name)
{
    struct lapse_value number = parse_number(task->id->text, task->id->bytes);
    bool is_named = task->name && *task->name;
    *name = is_named ? task->name : number.type == LAPSE_TYPE_I64 ? "" : task->id->text;
    *id = number.as.i64;
    for (bool is_taken = number.type != LAPSE_TYPE_I64; is_taken;) {
        *id = ++*unused;
        uint32_t known = import->strings.by_number->len;
        is_taken = strings_intern_number(&import->strings, *id)->number <= known;
    }
}

static void publish_thread(struct import *import, struct imported_task *task, int64_t *unused)
{
    struct model *model = import->model;
    if (task->process->model_id == NO_ID) {
        task->process->model_id = model_add_process(model);
        struct process *process = model_process(model, task->process->model_id);
        identify(import, task->process, unused, &process->pid, &process->name);
        process->rank = task->process->rank >= 0 ? task->process->rank : import->rank;
        process->clock = "imported";
        process->finished = true;
        process->is_excerpt = import->is_excerpt;
    }
    task->model_id = model_add_thread(model, task->process->model_id);
    struct thread *thread = model_thread(model, task->model_id);
    identify(import, task, unused, &thread->tid, &thread->name);
    thread->is_main = (task->id == task->process->id && thread->tid != 0) || strcmp(thread->name, "Main Thread") == 0;
}

static int compare_starts(const void *left, const void *right)
{
    const struct imported_task *a = *(struct imported_task *const *)left;
    const struct imported_task *b = *(struct imported_task *const *)right;
    return a->first_ns != b->first_ns ? COMPARE(a->first_ns, b->first_ns) : COMPARE(a->index, b->index);
}

/* Only the threads that have events, in the order in which those begin. */
static void publish_threads(struct import *import)
{
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (guint i = 0; i < import->tasks->len; i++) {
        struct imported_task *task = import->tasks->pdata[i];
        if (!task->is_restatement && (task->has_events || (task->has_counter_events && !import->has_raw_counters)))
            g_ptr_array_add(threads, task);
    }
    g_ptr_array_sort(threads, compare_starts);
    int64_t unused = 0;
    for (guint i = 0; i < threads->len && import_goes_on(import); i++)
        publish_thread(import, threads->pdata[i], &unused);
}

bool import_finish(struct import *import, uint64_t first_id)
{
    if (import->serial && (uint64_t)import->last_ns - (uint64_t)import->first_ns > MAX_SPAN_NS)
        import_fail_at_limit(import, "times more than 146 years apart (\"ts\" and \"dur\" are in microseconds)");
    if (import->error)
        return false;
    import_pair_edges(import, first_id);
    import_pair_flows(import);
    spool_clear(&import->unpaired);
    record_sorter_finish(&import->records);
    producers_judge_threads(import);
    publish_threads(import);
    return !import->error;
}

int64_t import_wall_ns(const struct import *import)
{
    __int128 wall_ns = (__int128)import->first_ns + (import->first_ns >= LEAST_WALL_NS ? 0 : import->base_ns);
    bool is_known = import->serial && (import->has_base || import->first_ns >= LEAST_WALL_NS);
    return is_known && wall_ns > 0 && wall_ns + import->last_ns - import->first_ns <= MAX_SPAN_NS ? (int64_t)wall_ns
                                                                                                  : 0;
}
