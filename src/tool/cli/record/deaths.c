/* The folder is listed now and then rather than watched by inotify, whose instances are few, are the program's too,
 * and take milliseconds to close. Becoming a subreaper would change the parent that an orphan sees. */
#include "tool/cli/record/deaths.h"

#include "runtime/os/path.h"
#include "runtime/os/process.h"
#include "tool/cli/record/crash.h"
#include "tool/output/export/packer.h"
#include "tool/read/native/catalog/look.h"

#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_WATCHED = 512,  /* descriptors, of the usual 1,024 */
    MOST_DEATHS = 50000, /* which stay well within what a trace's own entries may take */
    LONGEST_REST_US = 50000,
    REST_PER_LOOK = 100,       /* so each kind of looking takes at most a hundredth of a core */
    LOOK_KEPT_NS = 1000000000, /* once its thread has gone, as it may have with its process */
};

/* The first version of the kernel's `struct pidfd_info`. Linux gives the exit status from 6.15 on. */
struct process_facts {
    uint64_t mask;
    uint8_t unused[52];
    int32_t wait_status;
};
#define GET_PROCESS_FACTS _IOWR(0xFF, 11, struct process_facts)
enum { HAS_WAIT_STATUS = 8 };

struct watched_process {
    pid_t id;
    int pidfd; /* -1 for the command */
    uint64_t birth_id;
    GPtrArray *paths;        /* of its streams' files */
    GHashTable *looks;       /* from a tid to the latest struct look_entry at that thread */
    unsigned unlocked_looks; /* in a row. At 2 it has replaced itself with a program that doesn't record */
    int64_t death_us;        /* on the wall clock; 0 while it lives */
    pid_t fatal_tid;         /* 0 if unknown */
};

struct death_watch {
    const char *folder;
    GByteArray *entries;
    GPtrArray *processes; /* the command comes first */
    GHashTable *seen_names;
    time_t start_time;
    int64_t start_us;
    int64_t next_look_us;
    int64_t next_thread_look_us;
    unsigned deaths;
};

static void free_process(void *item)
{
    struct watched_process *process = item;
    if (process->pidfd >= 0)
        close(process->pidfd);
    g_ptr_array_unref(process->paths);
    g_hash_table_unref(process->looks);
    g_free(process);
}

static struct watched_process *add_process(struct death_watch *watch, pid_t id, int pidfd)
{
    struct watched_process *process = g_new(struct watched_process, 1);
    *process = (struct watched_process){ .id = id,
                                         .pidfd = pidfd,
                                         .birth_id = lapse_os_birth_id((uint32_t)id),
                                         .paths = g_ptr_array_new_with_free_func(g_free),
                                         .looks = g_hash_table_new_full(NULL, NULL, NULL, g_free) };
    g_ptr_array_add(watch->processes, process);
    return process;
}

struct death_watch *death_watch_new(const char *folder, pid_t command, bool takes_readings, GByteArray *entries)
{
    struct death_watch *watch = g_new(struct death_watch, 1);
    *watch = (struct death_watch){ .folder = folder,
                                   .entries = entries,
                                   .processes = g_ptr_array_new_with_free_func(free_process),
                                   .seen_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                   .start_time = time(NULL),
                                   .start_us = g_get_monotonic_time(),
                                   .next_thread_look_us = takes_readings ? 0 : INT64_MAX };
    add_process(watch, command, -1);
    return watch;
}

/* An id from another host or pid namespace names some other process. Its birth id is then in no stream. */
static struct watched_process *find_or_watch(struct death_watch *watch, pid_t id)
{
    for (guint i = 0; i < watch->processes->len; i++) {
        struct watched_process *process = watch->processes->pdata[i];
        if (process->id == id && !process->death_us)
            return process;
    }
    int pidfd = watch->processes->len < MOST_WATCHED ? (int)syscall(SYS_pidfd_open, id, 0) : -1;
    /* Of one that is dead already, the time is unknown. */
    if (pidfd >= 0 && poll(&(struct pollfd){ .fd = pidfd, .events = POLLIN }, 1, 0) != 0) {
        close(pidfd);
        return NULL;
    }
    return pidfd < 0 ? NULL : add_process(watch, id, pidfd);
}

/* A writer's lock goes with an exec. It also goes just before a death, and comes just after the file is made. */
static void check_for_exec(struct watched_process *process)
{
    while (process->paths->len && process->unlocked_looks < 2) {
        if (!lapse_os_path_is_unlocked(process->paths->pdata[process->paths->len - 1])) {
            process->unlocked_looks = 0;
            return;
        }
        if (++process->unlocked_looks < 2 || process->paths->len == 1)
            return;
        g_ptr_array_remove_index(process->paths, process->paths->len - 1);
        process->unlocked_looks = 0;
    }
}

/* A core that goes to another program leaves no file, but takes long enough to be seen on its way. */
static void check_for_crash(struct watched_process *process)
{
    process->fatal_tid = process->fatal_tid ?: crash_thread_in_proc(process->id);
}

static void look_at_folder(struct death_watch *watch)
{
    for (guint i = 0; i < watch->processes->len; i++) {
        if (((struct watched_process *)watch->processes->pdata[i])->death_us)
            continue;
        check_for_exec(watch->processes->pdata[i]);
        check_for_crash(watch->processes->pdata[i]);
    }
    g_autoptr(GDir) folder = g_dir_open(watch->folder, 0, NULL);
    g_autoptr(GHashTable) earlier = watch->seen_names; /* a ring removes files, so only those still there are kept */
    watch->seen_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        char *rest;
        guint64 id = g_ascii_strtoull(name, &rest, 10);
        if (!id || id > INT32_MAX || *rest != '-' || !g_str_has_suffix(rest, LAPSE_STREAM_SUFFIX))
            continue;
        g_hash_table_add(watch->seen_names, g_strdup(name));
        struct watched_process *process = g_hash_table_contains(earlier, name) ? NULL : find_or_watch(watch, (pid_t)id);
        if (process) {
            g_ptr_array_add(process->paths, g_build_filename(watch->folder, name, NULL));
            process->unlocked_looks = 0;
        }
    }
}

static gboolean is_older(G_GNUC_UNUSED void *tid, void *look, void *wall_ns)
{
    return ((const struct look_entry *)look)->wall_ns < *(const uint64_t *)wall_ns;
}

/* A thread can't be looked at once it is dead, so the latest look at each is kept in case it is the last. */
static void look_at_threads(struct watched_process *process)
{
    g_autoptr(GArray) looks = look_at_process(process->id, process->birth_id);
    for (guint i = 0; i < looks->len; i++) {
        const struct look_entry *look = &g_array_index(looks, struct look_entry, i);
        g_hash_table_insert(process->looks, number_key(look->tid), g_memdup2(look, sizeof *look));
    }
    if (!process->death_us)
        g_hash_table_foreach_remove(process->looks, is_older, &(uint64_t){ g_get_real_time() * 1000 - LOOK_KEPT_NS });
}

static void append_look(G_GNUC_UNUSED void *tid, void *look, void *entries)
{
    look_append(entries, look);
}

/* A main thread can still be looked at until it is reaped. */
static void note_death(const struct death_watch *watch, struct watched_process *process)
{
    process->death_us = g_get_real_time();
    if (watch->next_thread_look_us != INT64_MAX)
        look_at_threads(process);
    check_for_crash(process);
}

static void append_death(struct death_watch *watch, const struct watched_process *process, int exit_status,
                         int wait_status)
{
    int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    /* The kernel's clock for files lags a little. */
    pid_t fatal_tid = process->fatal_tid || !signal || !WCOREDUMP(wait_status)
                          ? process->fatal_tid
                          : crash_thread_in_core(process->id, watch->start_time - 1);
    if (process->birth_id && (watch->deaths++ < MOST_DEATHS || process->pidfd < 0))
        APPEND_ENTRY(watch->entries, LAPSE_ENTRY_DEATH, ENTRY_NUMBER(process->birth_id),
                     ENTRY_NUMBER(process->death_us * 1000), ENTRY_NUMBER(exit_status + 1), ENTRY_NUMBER(signal),
                     ENTRY_NUMBER(fatal_tid), ENTRY_NUMBER(process->unlocked_looks >= 2));
    g_hash_table_foreach(process->looks, append_look, watch->entries);
}

/* The kernel tells the signal once the process's own parent has reaped it. Whether any other exit was meant is for
 * that parent to judge, so such an end stays unknown on every kernel. */
static void append_descendant(struct death_watch *watch, const struct watched_process *process)
{
    struct process_facts facts = { .mask = HAS_WAIT_STATUS };
    bool is_known = ioctl(process->pidfd, GET_PROCESS_FACTS, &facts) == 0 && facts.mask & HAS_WAIT_STATUS;
    append_death(watch, process, -1, is_known ? facts.wait_status : 0);
}

/* Waits at most that long for a death, a reaping or `descriptor`, and returns whether that can be read. */
static bool follow_processes(struct death_watch *watch, int descriptor, int timeout_ms)
{
    guint count = watch->processes->len;
    g_autofree struct pollfd *polled = g_new(struct pollfd, count);
    polled[0] = (struct pollfd){ .fd = descriptor, .events = POLLIN };
    for (guint i = 1; i < count; i++) {
        const struct watched_process *process = watch->processes->pdata[i];
        polled[i] = (struct pollfd){ .fd = process->pidfd, .events = process->death_us ? 0 : POLLIN };
    }
    if (poll(polled, count, timeout_ms) <= 0)
        return false;
    for (guint i = count; i-- > 1;) {
        struct watched_process *process = watch->processes->pdata[i];
        if (polled[i].revents && !process->death_us)
            note_death(watch, process);
        /* Older kernels never tell of the reaping, so the dead also make way for the living. */
        if (polled[i].revents & ~POLLIN || (process->death_us && count >= MOST_WATCHED)) {
            append_descendant(watch, process);
            g_ptr_array_remove_index_fast(watch->processes, i);
        }
    }
    return polled[0].revents;
}

static int64_t thread_time_us(void)
{
    struct timespec time = { 0 };
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

static void look_at_writers(struct death_watch *watch, int64_t now_us)
{
    int64_t cpu_us = thread_time_us();
    for (guint i = 0; i < watch->processes->len; i++) {
        struct watched_process *process = watch->processes->pdata[i];
        if (process->paths->len && !process->death_us)
            look_at_threads(process);
    }
    watch->next_thread_look_us = now_us + REST_PER_LOOK * (thread_time_us() - cpu_us);
}

void death_watch_wait(struct death_watch *watch, int descriptor)
{
    for (int64_t now_us = g_get_monotonic_time();; now_us = g_get_monotonic_time()) {
        int64_t rest_us = MAX(watch->next_look_us - now_us, 0);
        if (follow_processes(watch, descriptor, (int)((rest_us + 999) / 1000)))
            return;
        if ((now_us = g_get_monotonic_time()) < watch->next_look_us)
            continue;
        int64_t cpu_us = thread_time_us();
        look_at_folder(watch);
        rest_us = MIN((now_us - watch->start_us) / 4, LONGEST_REST_US);
        cpu_us = thread_time_us() - cpu_us;
        watch->next_look_us = now_us + MAX(rest_us, REST_PER_LOOK * cpu_us);
        if (now_us >= watch->next_thread_look_us)
            look_at_writers(watch, now_us);
    }
}

int death_watch_finish(struct death_watch *watch)
{
    struct watched_process *command = watch->processes->pdata[0];
    note_death(watch, command);
    int status = 0;
    waitpid(command->id, &status, 0);
    append_death(watch, command, WIFEXITED(status) ? WEXITSTATUS(status) : -1, status);
    follow_processes(watch, -1, 0);
    for (guint i = 1; i < watch->processes->len; i++)
        if (((struct watched_process *)watch->processes->pdata[i])->death_us)
            append_descendant(watch, watch->processes->pdata[i]);
    g_ptr_array_unref(watch->processes);
    g_hash_table_unref(watch->seen_names);
    g_free(watch);
    return status;
}
