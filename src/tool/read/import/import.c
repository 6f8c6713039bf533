/* The tables of an import, and which stage each record goes to. */
#include "tool/read/import/import.h"

#include "tool/read/keys.h"

/* How many open begins an end searches for its name, which bounds the time for a file of stray ends. */
enum { SEARCH_DEPTH = 1024 };

static bool precedes_by_time(const void *one, const void *other)
{
    const struct imported_record *a = one, *b = other;
    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns;
    return a->reach_ns != b->reach_ns ? a->reach_ns > b->reach_ns : a->serial < b->serial;
}

static bool precedes_by_group(const void *one, const void *other)
{
    const struct imported_record *a = one, *b = other;
    if (a->group != b->group)
        return a->group < b->group;
    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns;
    return (a->flags ^ b->flags) & RECORD_EARLY ? a->flags & RECORD_EARLY : a->serial < b->serial;
}

static const struct record_order by_time = { sizeof(struct imported_record),
                                             offsetof(struct imported_record, attribute_bytes), precedes_by_time,
                                             NULL };
static const struct record_order by_group = { sizeof(struct imported_record),
                                              offsetof(struct imported_record, attribute_bytes), precedes_by_group,
                                              NULL };

static void free_task(void *item)
{
    struct imported_task *task = item;
    g_clear_pointer(&task->pauses, g_array_unref);
    g_clear_pointer(&task->losses, g_array_unref);
    g_free(task);
}

struct import *import_new(struct model *model, struct spool *spool, const char *path)
{
    struct import *import = g_new(struct import, 1);
    *import = (struct import){ .model = model,
                               .path = g_strdup(path),
                               .tasks = g_ptr_array_new_with_free_func(free_task),
                               .tasks_by_key = keyed_table_new(NULL),
                               .first_ns = INT64_MAX,
                               .last_ns = INT64_MIN,
                               .last_range_start_ns = INT64_MIN,
                               .rank = -1 };
    strings_init(&import->strings, model);
    pending_init(&import->pending, &import->strings);
    record_sorter_init(&import->edges, &by_group, &import->unpaired, &import->error);
    record_sorter_init(&import->flow_points, &by_group, &import->unpaired, &import->error);
    record_sorter_init(&import->records, &by_time, spool, &import->error);
    return import;
}

void import_free(struct import *import)
{
    record_sorter_clear(&import->edges);
    record_sorter_clear(&import->flow_points);
    record_sorter_clear(&import->records);
    spool_clear(&import->unpaired);
    pending_clear(&import->pending);
    strings_clear(&import->strings);
    g_hash_table_unref(import->tasks_by_key);
    g_ptr_array_unref(import->tasks);
    g_clear_error(&import->error);
    g_free(import->path);
    g_free(import);
}

bool import_fail(struct import *import, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!import->error)
        import->error = g_error_new_valist(TRACE_ERROR, TRACE_UNUSABLE, format, arguments);
    va_end(arguments);
    return false;
}

bool import_fail_with_format(struct import *import, const struct unread_format *format)
{
    return import_fail(import, "%s is %s, which Lapse doesn't read.\n%s", import->path, format->name, format->way_out);
}

bool import_fail_at_limit(struct import *import, const char *excess)
{
    return import_fail(import, "%s is past a limit: it has %s. Trace a smaller part of the run.", import->path, excess);
}

bool import_goes_on(struct import *import)
{
    return !import->error && memory_has_room(&import->memory, &import->error);
}

static int64_t end_of(const struct imported_record *record)
{
    return record->time_ns +
           (record->flags & RECORD_COMPLETE && record->duration_ns != NEVER_ENDS ? record->duration_ns : 0);
}

void import_add(struct import *import, struct record_sorter *stage, struct imported_record record,
                const void *attributes)
{
    record.serial = import->serial++;
    import->first_ns = MIN(import->first_ns, record.time_ns);
    import->last_ns = MAX(import->last_ns, end_of(&record));
    if (stage == &import->records)
        import_keep(import, &record, attributes);
    else
        record_sorter_add(stage, &record, attributes);
}

void import_keep(struct import *import, const struct imported_record *record, const void *attributes)
{
    struct imported_task *thread = import_thread_of(import, record);
    thread->first_ns = MIN(thread->first_ns, record->time_ns);
    thread->last_ns = MAX(thread->last_ns, end_of(record));
    *(record->kind == RECORD_COUNTER_EVENT ? &thread->has_counter_events : &thread->has_events) = true;
    record_sorter_add(&import->records, record, attributes);
}

uint32_t import_label(struct import *import, const struct interned *domain, struct interned *name, const char *file,
                      uint32_t line)
{
    uint32_t domain_number = domain ? domain->number : 0;
    if (name->label == NO_ID || name->domain != domain_number || name->file != file || name->line != line) {
        struct model *model = import->model;
        uint32_t domain_id = domain ? model_add_domain(model, domain->text, domain->bytes) : 0;
        name->label = model_add_label(model, model_add_name(model, domain_id, name->text, name->bytes), file, line, 0);
        name->domain = domain_number;
        name->file = file;
        name->line = line;
        if (name->label >= MAX_IMPORTED_IDS)
            import_fail_at_limit(import, "more than 16 million names");
    }
    return name->label;
}

static struct imported_task *add_task(struct import *import, uint64_t key, const struct interned *id,
                                      struct imported_task *process)
{
    struct imported_task fresh = { .key = key,
                                   .id = id,
                                   .process = process,
                                   .index = import->tasks->len,
                                   .model_id = NO_ID,
                                   .rank = -1,
                                   .first_ns = INT64_MAX,
                                   .last_ns = INT64_MIN,
                                   .last_begin_ns = INT64_MIN,
                                   .last_edge_ns = INT64_MIN };
    struct imported_task *task = g_memdup2(&fresh, sizeof fresh);
    g_ptr_array_add(import->tasks, task);
    g_hash_table_add(import->tasks_by_key, task);
    if (task->index >= MAX_IMPORTED_IDS)
        import_fail_at_limit(import, "more than 16 million threads");
    return task;
}

struct imported_task *import_task(struct import *import, const struct interned *pid, const struct interned *tid)
{
    uint64_t process_key = (uint64_t)pid->number << 32;
    uint64_t key = process_key | (tid ? tid->number : 0);
    if (import->recent_task && import->recent_task->key == key)
        return import->recent_task;
    if ((import->recent_task = g_hash_table_lookup(import->tasks_by_key, &key)))
        return import->recent_task;
    struct imported_task *process = g_hash_table_lookup(import->tasks_by_key, &process_key);
    if (!process)
        process = add_task(import, process_key, pid, NULL);
    return tid ? add_task(import, key, tid, process) : process;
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
    if (end->flags & RECORD_OF_TRACK)
        return (int)open->len - 1;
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

void import_read_groups(struct import *import, struct record_sorter *sorter,
                        void (*visit)(void *context, const struct imported_record *record),
                        void (*end_group)(void *context), void *context)
{
    enum { RECORDS_PER_CHECK = 64 };
    record_sorter_finish(sorter);
    struct record_reader reader;
    record_reader_open(&reader, sorter, 0);
    uint64_t group = 0;
    uint64_t count = 0;
    for (const struct imported_record *record; (record = record_reader_peek(&reader)); record_reader_step(&reader)) {
        if (import->error || (count++ % RECORDS_PER_CHECK == 0 && !import_goes_on(import)))
            break;
        if (record->group != group)
            end_group(context);
        group = record->group;
        visit(context, record);
    }
    end_group(context);
    record_reader_close(&reader);
    record_sorter_clear(sorter);
}
