/* The tables of an import, and how its process and thread ids become the model's. */
#include "tool/read/json/import.h"

#include "tool/read/json/number.h"
#include "tool/read/keys.h"
#include "tool/read/trace.h"

#include <string.h>

/* How many open begins an end searches for its name, which bounds the time for a file of stray ends. */
enum { SEARCH_DEPTH = 1024 };

void import_init(struct import *import, struct model *model)
{
    *import = (struct import){ .model = model,
                               .tasks = g_ptr_array_new_with_free_func(g_free),
                               .tasks_by_key = keyed_table_new(NULL),
                               .flow_points = g_array_new(false, false, sizeof(struct imported_flow_point)),
                               .last_range_start_ns = INT64_MIN };
    strings_init(&import->strings, model);
    attributes_init(&import->attributes, &import->strings);
}

void import_clear(struct import *import)
{
    attributes_clear(&import->attributes);
    strings_clear(&import->strings);
    g_hash_table_unref(import->tasks_by_key);
    g_ptr_array_unref(import->tasks);
    g_array_unref(import->flow_points);
    g_free(import->records);
}

void import_add(struct import *import, const struct imported_record *record)
{
    if (import->count == import->capacity) {
        size_t capacity = import->capacity + import->capacity / 4 + 1024;
        struct imported_record *grown = g_try_renew(struct imported_record, import->records, capacity);
        if (!grown) {
            import->excess = "more events than fit in memory";
            return;
        }
        import->records = grown;
        import->capacity = capacity;
    }
    import->records[import->count++] = *record;
}

uint32_t import_label(struct import *import, const struct interned *domain, struct interned *name)
{
    uint32_t domain_number = domain ? domain->number : 0;
    if (name->label == NO_ID || name->domain != domain_number) {
        struct model *model = import->model;
        uint32_t domain_id = domain ? model_add_domain(model, domain->text, domain->bytes) : 0;
        name->label = model_add_label(model, model_add_name(model, domain_id, name->text, name->bytes), NULL, 0, 0);
        name->domain = domain_number;
        if (name->label >= MAX_IMPORTED_IDS)
            import->excess = "more than 16 million names";
    }
    return name->label;
}

static struct imported_task *add_task(struct import *import, uint64_t key, const struct interned *id,
                                      struct imported_task *process)
{
    struct imported_task fresh = { key, id, NULL, process, import->tasks->len, NO_ID, INT64_MIN, INT64_MIN };
    struct imported_task *task = g_memdup2(&fresh, sizeof fresh);
    g_ptr_array_add(import->tasks, task);
    g_hash_table_add(import->tasks_by_key, task);
    if (task->index >= MAX_IMPORTED_IDS)
        import->excess = "more than 16 million threads";
    return task;
}

struct imported_task *import_task(struct import *import, const struct interned *pid, const struct interned *tid)
{
    uint64_t process_key = (uint64_t)pid->number << 32;
    uint64_t key = process_key | (tid ? tid->number : 0);
    struct imported_task *task = g_hash_table_lookup(import->tasks_by_key, &key);
    if (task)
        return task;
    struct imported_task *process = g_hash_table_lookup(import->tasks_by_key, &process_key);
    if (!process)
        process = add_task(import, process_key, pid, NULL);
    return tid ? add_task(import, key, tid, process) : process;
}

void import_add_flow_point(struct import *import, struct imported_record *record, struct imported_flow_point point)
{
    record->attributes = import->flow_points->len;
    g_array_append_val(import->flow_points, point);
}

/* An end need not repeat its begin's domain. */
static bool have_one_name(const struct model *model, const struct imported_record *a, const struct imported_record *b)
{
    return a->label == b->label || model_name(model, model_label(model, a->label)->name)->text ==
                                       model_name(model, model_label(model, b->label)->name)->text;
}

int import_find_begin(const struct import *import, const GPtrArray *open, const struct imported_record *end)
{
    enum { ELSEWHERE = 1, SAME_PROCESS, SAME_THREAD };
    int best = -1;
    int nearness = 0;
    for (guint i = open->len; i-- > 0 && open->len - i <= SEARCH_DEPTH && nearness < SAME_THREAD;) {
        const struct imported_record *begin = g_ptr_array_index(open, i);
        if (end->label != NAMELESS && !have_one_name(import->model, begin, end))
            continue;
        bool shares_process = import_thread_of(import, begin)->process == import_thread_of(import, end)->process;
        int found = begin->thread == end->thread ? SAME_THREAD : shares_process ? SAME_PROCESS : ELSEWHERE;
        if (found > nearness) {
            nearness = found;
            best = (int)i;
        }
    }
    return best;
}

bool import_is_within_limits(const struct import *import, const char *path, GError **error)
{
    const char *excess = import->attributes.is_full ? "more than 16 GiB of arguments" : import->excess;
    if (excess)
        g_set_error(error, TRACE_ERROR, 0, "%s is past a limit: it has %s. Trace a smaller part of the run.", path,
                    excess);
    return !excess;
}

/* An id that is not a 64-bit integer gets the lowest number that the file doesn't use, and serves as the name. */
static void identify(struct import *import, const struct imported_task *task, int64_t *unused, int64_t *id,
                     const char **name)
{
    struct lapse_value number = parse_number(task->id->text, task->id->bytes);
    bool is_named = task->name && *task->name;
    *name = is_named ? task->name : number.type == LAPSE_TYPE_I64 ? "" : task->id->text;
    *id = number.as.i64;
    for (bool is_taken = number.type != LAPSE_TYPE_I64; is_taken;) {
        char digits[24];
        *id = ++*unused;
        int bytes = g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, *id);
        uint32_t known = import->strings.by_number->len;
        is_taken = strings_intern(&import->strings, digits, (size_t)bytes)->number <= known;
    }
}

static void publish_thread(struct import *import, struct imported_task *task, int64_t *unused)
{
    struct model *model = import->model;
    if (task->process->model_id == NO_ID) {
        task->process->model_id = model_add_process(model);
        struct process *process = model_process(model, task->process->model_id);
        identify(import, task->process, unused, &process->pid, &process->name);
        process->clock = "imported";
        process->finished = true;
    }
    task->model_id = model_add_thread(model, task->process->model_id);
    struct thread *thread = model_thread(model, task->model_id);
    identify(import, task, unused, &thread->tid, &thread->name);
    thread->is_main = (task->id == task->process->id && thread->tid != 0) || strcmp(thread->name, "Main Thread") == 0;
}

void import_publish(struct import *import)
{
    int64_t unused = 0;
    for (size_t i = 0; i < import->count; i++) {
        const struct imported_record *record = &import->records[i];
        if (record->kind == RECORD_NOTHING)
            continue;
        struct imported_task *thread = import_thread_of(import, record);
        if (thread->model_id == NO_ID)
            publish_thread(import, thread, &unused);
        bool has_end = record->kind == RECORD_BEGIN && record->duration_ns != NEVER_ENDS;
        struct process *process = model_process(import->model, thread->process->model_id);
        process->last_ns = MAX(process->last_ns, record->time_ns + (has_end ? record->duration_ns : 0));
    }
}
