/* Joins a run's folder, and puts a packed file in its place. At every moment the path holds the whole trace. */
#include "tool/cli/record/run_folder.h"

#include "format/block.h"
#include "tool/cli/command.h"
#include "tool/cli/snapshots.h"
#include "tool/output/export/packer.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>

static void complain_of_path(const char *path, int error)
{
    if (error == -EEXIST)
        complain("%s is not a trace, so it is left alone.\nChoose another output with -o.", path);
    else if (error == -EBUSY)
        complain("another run is still writing %s.\nWait for it, or choose another output with -o.", path);
    else
        complain("cannot record into %s: %s.\nChoose another output with -o.", path, g_strerror(-error));
}

bool run_folder_open(struct run_folder *folder, const char *path, const char *const *command)
{
    *folder = (struct run_folder){ .title = path, .path = g_canonicalize_filename(path, NULL), .run_file = -1 };
    bool is_shared = lapse_run_id_inherited(folder->run_id);
    if (!is_shared)
        lapse_run_id_fresh(folder->run_id);
    g_autoptr(GString) words = g_string_new(NULL);
    for (; *command; command++)
        g_string_append_len(words, *command, (gssize)strlen(*command) + 1);
    struct lapse_join join = { .run_id = folder->run_id, .command = words->str, .command_bytes = words->len - 1 };
    g_autofree char *run_file = g_build_filename(folder->path, LAPSE_RUN_FILE, NULL);

    lapse_folder_lock(folder->path);
    int error = *path ? lapse_folder_join(folder->path, &join) : -ENOENT;
    if (!error && (folder->run_file = open(run_file, O_RDONLY | O_CLOEXEC)) >= 0)
        folder->has_locks = flock(folder->run_file, LOCK_SH) == 0;
    if (!error && is_shared)
        presence_announce(&folder->presence, folder->path);
    lapse_folder_unlock();

    if (*join.moved_to) {
        snapshots_move(folder->path, join.moved_to);
        complain("the earlier %s is now %s.", path, strrchr(join.moved_to, '/') + 1);
    }
    if (error) {
        complain_of_path(path, error);
        g_free(folder->path);
    }
    folder->outcome = error ? NULL : g_byte_array_new();
    return !error;
}

/* Each `lapse record` of a run has a file of its own for this. */
static void write_outcome(const struct run_folder *folder, int status)
{
    GByteArray *entries = folder->outcome;
    APPEND_ENTRY(entries, LAPSE_ENTRY_OUTCOME, ENTRY_NUMBER(WIFEXITED(status) ? WEXITSTATUS(status) + 1 : 0),
                 ENTRY_NUMBER(WIFSIGNALED(status) ? WTERMSIG(status) : 0));
    struct lapse_block header = { .kind = LAPSE_BLOCK_TRACE, .length = entries->len };
    lapse_block_seal(&header, entries->data, entries->len);
    g_byte_array_prepend(entries, (const guint8 *)&header, sizeof header);
    g_autofree char *path =
        g_strdup_printf("%s/outcome-%016" G_GINT64_MODIFIER "x" LAPSE_STREAM_SUFFIX, folder->path, random_id());
    g_file_set_contents_full(path, (const char *)entries->data, entries->len,
                             G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0666, NULL);
}

static bool is_control(const char *name)
{
    return g_str_equal(name, LAPSE_CONTROL_FILE) ||
           g_pattern_match_simple(LAPSE_CONTROL_FILE "-????????????????", name);
}

static bool is_ours(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return (g_str_has_suffix(name, LAPSE_STREAM_SUFFIX) || is_control(name)) &&
           g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static bool holds_only_the_trace(const char *folder, GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, error);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!is_ours(folder, name)) {
            g_set_error(error, TRACE_ERROR, 0, "it holds %s, which is no part of the trace.", name);
            return false;
        }
    }
    if (entries && g_file_test(folder, G_FILE_TEST_IS_SYMLINK))
        g_set_error(error, TRACE_ERROR, 0, "it is a symbolic link.");
    return !*error;
}

static void remove_folder(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (is_ours(folder, name))
            g_unlink(path);
    }
    g_rmdir(folder);
}

/* Afterwards the folder is at `*hidden`. Some file systems, such as NFS, need two steps for that. */
static bool swap(const char *folder, char **hidden)
{
    if (renameat2(AT_FDCWD, *hidden, AT_FDCWD, folder, RENAME_EXCHANGE) == 0)
        return true;
    g_autofree char *aside = g_strconcat(*hidden, ".folder", NULL);
    if (rename(folder, aside) < 0)
        return false;
    if (rename(*hidden, folder) < 0) {
        rename(aside, folder);
        return false;
    }
    g_free(*hidden);
    *hidden = g_steal_pointer(&aside);
    return true;
}

static bool pack(const char *folder, GError **error)
{
    g_autofree char *hidden = g_malloc(LAPSE_PATH_BYTES);
    g_autofree char *suffix = g_strdup_printf("%016" G_GINT64_MODIFIER "x", random_id());
    lapse_os_path_beside(hidden, folder, suffix);
    if (!holds_only_the_trace(folder, error) || !pack_copy(folder, hidden, NULL, show_progress, error))
        return false;
    if (swap(folder, &hidden)) {
        remove_folder(hidden);
        return true;
    }
    g_set_error(error, TRACE_ERROR, 0, "%s.", g_strerror(errno));
    g_unlink(hidden);
    return false;
}

/* Without locks, a process is known to have ended only if it said so, or is gone from this host. */
static bool may_have_unseen_writers(const struct run_folder *folder)
{
    if (!presence_trusts_locks(folder->path))
        return true;
    struct trace *trace = folder->has_locks ? NULL : trace_open_without_samples(folder->path, NULL);
    bool may_be_alive = false;
    for (guint i = 0; trace && i < trace_model(trace)->processes->len; i++) {
        const struct process *process = model_process(trace_model(trace), i);
        may_be_alive |= !process->finished && (!g_str_equal(process->host, g_get_host_name()) ||
                                               kill((pid_t)process->pid, 0) == 0 || errno != ESRCH);
    }
    if (trace)
        trace_close(trace);
    return may_be_alive;
}

bool run_folder_close(struct run_folder *folder, int status)
{
    g_autoptr(GError) error = NULL;
    lapse_folder_lock(folder->path);
    bool exists = g_file_test(folder->path, G_FILE_TEST_IS_DIR);
    if (exists && status != -1)
        write_outcome(folder, status);
    if (folder->run_file >= 0)
        close(folder->run_file);
    presence_withdraw(&folder->presence);
    bool has_writers = exists && lapse_folder_has_writers(folder->path);
    bool is_unsure = exists && !has_writers && may_have_unseen_writers(folder);
    bool is_packed = exists && !has_writers && !is_unsure && pack(folder->path, &error);
    lapse_folder_unlock();
    g_free(folder->path);
    g_byte_array_unref(folder->outcome);

    if (!exists)
        complain("%s was deleted or moved while the command ran, so there is no trace.", folder->title);
    else if (error)
        complain("%s stays a folder: %s\nEvery command reads it as it is.", folder->title, error->message);
    else if (is_unsure && lapse_run_rank() <= 0)
        complain("%s stays a folder, since the file system's locks can't tell whether all of the run has ended.\n"
                 "Every command reads it as it is, and `lapse export --format lapse` packs a copy.",
                 folder->title);
    else if (has_writers && lapse_run_rank() < 0) /* among ranks that is usual, and the last one packs */
        complain("a process of the run is still writing %s, so it stays a folder.\n"
                 "Every command reads it as it is, and `lapse export --format lapse` packs a copy.",
                 folder->title);
    return is_packed;
}
