#include "tool/sample/process/tasks.h"

#include "runtime/os/process.h"
#include "runtime/run/sample_queue.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_COMMAND = 4096, NAME_LIFETIME_NS = 100000000, TIDYING_PERIOD_US = 1000000 };

struct task_process {
    uint64_t key;
    struct sampled_process facts; /* it owns the texts */
    struct code_map code;
    GHashTable *threads; /* tid to struct task */
    bool is_nested;      /* it is in /proc, but knows itself by other ids */
    bool was_searched_for;
    bool is_exiting;
    bool was_gone; /* at the last tidying, and has had no sample since */
};

struct tasks {
    struct namer *namer;
    struct capture_watch *capture; /* or NULL */
    struct modules *modules;
    GHashTable *processes; /* by key */
    GArray *places;        /* of the sample in hand */
    bool has_proc;         /* /proc is of this pid namespace */
    int64_t tidied_us;
};

static uint64_t key_of(struct task_id id)
{
    return (uint64_t)id.pid_namespace << 32 | id.pid;
}

static struct task_process *process_of(const struct tasks *tasks, struct task_id id)
{
    return g_hash_table_lookup(tasks->processes, &(uint64_t){ key_of(id) });
}

static void process_free(void *item)
{
    struct task_process *process = item;
    g_free((char *)process->facts.name);
    g_free((char *)process->facts.command);
    code_map_clear(&process->code);
    g_hash_table_unref(process->threads);
    g_free(process);
}

struct tasks *tasks_new(struct namer *namer, struct capture_watch *capture)
{
    struct tasks *tasks = g_new(struct tasks, 1);
    *tasks = (struct tasks){ .namer = namer,
                             .capture = capture,
                             .modules = modules_new(namer),
                             .processes = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, process_free),
                             .places = g_array_new(false, false, sizeof(struct code_place)),
                             .has_proc = lapse_os_lineage(0).id == (uint32_t)getpid() };
    return tasks;
}

void tasks_free(struct tasks *tasks)
{
    g_hash_table_unref(tasks->processes);
    modules_free(tasks->modules);
    capture_watch_free(tasks->capture);
    g_array_unref(tasks->places);
    g_free(tasks);
}

static bool is_in_proc(const struct tasks *tasks, struct task_id id)
{
    return tasks->has_proc && !id.pid_namespace;
}

/* Returns NULL if it can't be read. `length` may be NULL. */
static char *read_proc(const struct tasks *tasks, struct task_id id, const char *name, size_t *length)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/%s", id.pid, id.tid, name);
    char *text = NULL;
    return is_in_proc(tasks, id) && g_file_get_contents(path, &text, length, NULL) ? text : NULL;
}

/* The line lists the thread's id in each pid namespace, from the outside in. */
static uint32_t own_tid_in_proc(uint32_t pid, uint32_t tid)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/status", pid, tid);
    g_autofree char *status = NULL;
    char *line = g_file_get_contents(path, &status, NULL, NULL) ? strstr(status, "\nNSpid:\t") : NULL;
    if (!line)
        return tid;
    *strchrnul(line + 1, '\n') = 0;
    return (uint32_t)g_ascii_strtoull(strrchr(line, '\t'), NULL, 10);
}

static uint32_t read_own_tid(const struct tasks *tasks, struct task_id id)
{
    return is_in_proc(tasks, id) ? own_tid_in_proc(id.pid, id.tid) : id.tid;
}

static void read_name(const struct tasks *tasks, struct task_id id, struct task *task)
{
    g_autofree char *name = read_proc(tasks, id, "comm", NULL);
    if (name)
        g_strlcpy(task->name, g_strchomp(name), sizeof task->name);
}

/* It takes the place of any process with that id. `born_ns` is 0 if it was running before it was seen. */
static struct task_process *add_process(struct tasks *tasks, struct task_id id, uint32_t own_pid, uint64_t time_ns,
                                        uint64_t born_ns)
{
    struct task_process *process = g_new(struct task_process, 1);
    *process = (struct task_process){ .key = key_of(id),
                                      .facts = { .pid = own_pid, .start_ns = time_ns },
                                      .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                      .is_nested = own_pid != id.pid };
    code_map_init(&process->code, tasks->modules, is_in_proc(tasks, id) ? id.pid : 0, own_pid, born_ns);
    g_hash_table_replace(tasks->processes, &process->key, process);
    return process;
}

static struct task *add_thread(struct tasks *tasks, struct task_process *process, struct task_id id, const char *name)
{
    struct task *task = g_new0(struct task, 1);
    task->process = process;
    task->own_tid = id.tid == id.pid ? process->facts.pid : process->is_nested ? read_own_tid(tasks, id) : id.tid;
    g_strlcpy(task->name, name, sizeof task->name);
    g_hash_table_insert(process->threads, GUINT_TO_POINTER(id.tid), task);
    return task;
}

static void set_command(struct task_process *process, const char *name, const char *arguments, size_t bytes)
{
    bytes = arguments ? MIN(bytes, LONGEST_COMMAND) : 0;
    char *command = g_malloc0(bytes + 1);
    if (bytes)
        memcpy(command, arguments, bytes);
    process->facts.name = *command ? g_path_get_basename(command) : g_strdup(name);
    for (size_t i = 0; i < bytes; i++)
        if (!command[i])
            command[i] = ' ';
    process->facts.command = g_strchomp(command);
}

/* `name` is the kernel's for the program. If /proc gives another, it tells of a later exec. */
static void read_command(struct tasks *tasks, struct task_process *process, struct task_id id, const char *name)
{
    size_t bytes = 0;
    g_autofree char *arguments = read_proc(tasks, id, "cmdline", &bytes);
    g_autofree char *program = arguments && *arguments ? g_path_get_basename(arguments) : g_strdup("");
    struct task current = { 0 };
    read_name(tasks, id, &current);
    bool is_same = !name || g_str_equal(name, current.name) || g_str_has_prefix(program, name);
    set_command(process, name ? name : current.name, is_same ? arguments : NULL, bytes);
}

struct task *tasks_find(struct tasks *tasks, struct task_id id, uint64_t time_ns)
{
    struct task_process *process = process_of(tasks, id);
    if (!process) {
        process = add_process(tasks, id, read_own_tid(tasks, leader_of(id)), time_ns, 0);
        read_command(tasks, process, id, NULL);
    }
    struct task *task = g_hash_table_lookup(process->threads, GUINT_TO_POINTER(id.tid));
    if (!task) {
        task = add_thread(tasks, process, id, process->facts.name);
        read_name(tasks, id, task);
    }
    return task;
}

bool tasks_has(const struct tasks *tasks, struct task_id id)
{
    const struct task_process *process = process_of(tasks, id);
    return process && g_hash_table_contains(process->threads, GUINT_TO_POINTER(id.tid));
}

struct code_map *task_code_map(struct task *task)
{
    return &task->process->code;
}

void tasks_fork(struct tasks *tasks, struct task_id parent, struct task_id child, uint64_t time_ns)
{
    if (key_of(parent) == key_of(child) && child.tid == child.pid)
        return;
    const struct task *maker = tasks_find(tasks, parent, time_ns);
    struct task_process *process = maker->process;
    if (key_of(parent) != key_of(child)) {
        process = add_process(tasks, child, read_own_tid(tasks, child), time_ns, time_ns);
        process->facts.name = g_strdup(maker->process->facts.name);
        process->facts.command = g_strdup(maker->process->facts.command);
        GArray *mappings = maker->process->code.mappings;
        g_array_append_vals(process->code.mappings, mappings->data, mappings->len);
    }
    add_thread(tasks, process, child, maker->name);
}

void tasks_exec(struct tasks *tasks, struct task_id id, const char *name, const char *arguments, size_t argument_bytes,
                uint64_t time_ns)
{
    const struct task_process *earlier = process_of(tasks, id);
    uint32_t own_pid = earlier ? earlier->facts.pid : read_own_tid(tasks, id);
    struct task_process *process = add_process(tasks, id, own_pid, time_ns, time_ns);
    if (arguments)
        set_command(process, name, arguments, argument_bytes);
    else
        read_command(tasks, process, id, name);
    add_thread(tasks, process, id, name);
}

void tasks_expect_exit(struct tasks *tasks, struct task_id id)
{
    struct task_process *process = process_of(tasks, id);
    if (process)
        process->is_exiting = true;
}

void tasks_exit(struct tasks *tasks, struct task_id id)
{
    struct task_process *process = process_of(tasks, id);
    if (process && g_hash_table_remove(process->threads, GUINT_TO_POINTER(id.tid)) &&
        !g_hash_table_size(process->threads))
        g_hash_table_remove(tasks->processes, &(uint64_t){ key_of(id) });
}

void tasks_refresh_name(struct tasks *tasks, struct task_id id, uint64_t time_ns)
{
    struct task *task = tasks_find(tasks, id, time_ns);
    if (time_ns > task->named_ns + NAME_LIFETIME_NS) {
        task->named_ns = time_ns;
        read_name(tasks, id, task);
    }
}

uint64_t tasks_read_cpu_ns(const struct tasks *tasks, struct task_id id)
{
    g_autofree char *totals = read_proc(tasks, id, "schedstat", NULL);
    return totals ? g_ascii_strtoull(totals, NULL, 10) : 0;
}

/* For a process that told of itself by ids that /proc does not use. Returns its pid there, or 0. */
static uint32_t search_proc(const struct task_process *process)
{
    uint32_t wanted = (uint32_t)(process->key >> 32);
    if (!wanted)
        wanted = lapse_pid_namespace_tag(lapse_os_process_id_namespace());
    g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        uint32_t pid = (uint32_t)g_ascii_strtoull(name, NULL, 10);
        g_autofree char *path = g_strdup_printf("/proc/%u/ns/pid", pid);
        struct stat status;
        if (pid && stat(path, &status) == 0 && lapse_pid_namespace_tag(status.st_ino) == wanted &&
            own_tid_in_proc(pid, pid) == (uint32_t)process->key)
            return pid;
    }
    return 0;
}

void tasks_add_sample(struct tasks *tasks, struct task *task, const struct raw_sample *sample)
{
    struct task_process *process = task->process;
    process->was_gone = false;
    if (tasks->capture && capture_watch_was_closed(tasks->capture, sample->time_ns)) {
        namer_add_unwanted(tasks->namer, sample->weight);
        return;
    }
    if (!process->code.pid && !process->was_searched_for) {
        process->was_searched_for = true;
        process->code.pid = search_proc(process);
    }
    GArray *places = g_array_set_size(tasks->places, 0);
    struct taken_sample taken = { .process = &process->facts,
                                  .tid = task->own_tid,
                                  .thread_name = task->name,
                                  .time_ns = sample->time_ns,
                                  .weight = sample->weight,
                                  .is_cut = !unwind_stack(&process->code, sample, places),
                                  .is_in_kernel = sample->is_in_kernel };
    namer_add(tasks->namer, &taken, (const struct code_place *)(void *)places->data, places->len);
}

void tasks_add_lost(struct tasks *tasks, uint64_t count)
{
    namer_add_lost(tasks->namer, count);
}

/* The last samples of a process may still be on their way when it is first found to be gone. */
static gboolean has_long_ended(void *key, void *item, void *unused)
{
    (void)key, (void)unused;
    struct task_process *process = item;
    bool was_gone = process->was_gone;
    process->was_gone =
        process->key <= INT32_MAX ? kill((pid_t)process->key, 0) < 0 && errno == ESRCH : process->is_exiting;
    return was_gone && process->was_gone;
}

static void mark_in_use(void *key, void *process, void *unused)
{
    (void)key, (void)unused;
    code_map_mark_in_use(&((const struct task_process *)process)->code);
}

void tasks_tidy(struct tasks *tasks)
{
    if (g_get_monotonic_time() > tasks->tidied_us + TIDYING_PERIOD_US) {
        tasks->tidied_us = g_get_monotonic_time();
        g_hash_table_foreach_remove(tasks->processes, has_long_ended, NULL);
    }
    if (modules_are_many(tasks->modules)) {
        g_hash_table_foreach(tasks->processes, mark_in_use, NULL);
        modules_close_unused(tasks->modules);
    }
}
