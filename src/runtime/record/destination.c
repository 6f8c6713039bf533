/* Joins a trace's folder, and keeps hold of it. */
#include "runtime/record/destination.h"

#include "format/format.h"
#include "runtime/os/memory.h"
#include "runtime/os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* These are too large for a small stack. */
static char scratch_path[LAPSE_PATH_BYTES];
static struct lapse_join join;

const char *lapse_destination_command(size_t *bytes)
{
    static char command[4096];
    *bytes = lapse_os_command(command, sizeof command);
    return command;
}

/* The folder's lock keeps two writers from both making it. */
static struct lapse_control *map_control(const char *folder)
{
    struct lapse_os_file file;
    if (lapse_path_join(scratch_path, folder, LAPSE_CONTROL_FILE) < 0 ||
        lapse_os_file_open(&file, scratch_path, O_CREAT | O_NOFOLLOW) < 0)
        return NULL;
    struct lapse_control *control = NULL;
    struct lapse_control present;
    if (lapse_os_read_at(file.descriptor, &present, sizeof present, 0) ||
        lapse_os_write_zeros_at(file.descriptor, sizeof present, 0) == 0)
        control = lapse_os_file_map(file.descriptor, 0, sizeof *control);
    lapse_os_file_close(&file);
    if (control && !control->run_file_end)
        control->run_file_end = LAPSE_RUN_FILE_BYTES;
    return control;
}

static void let_go(struct lapse_destination *destination)
{
    lapse_os_file_unmap(destination->run_file_page, 1);
    destination->run_file_page = NULL;
    lapse_os_file_close(&destination->run_file);
}

static void hold(struct lapse_destination *destination)
{
    if (lapse_path_join(scratch_path, destination->path, LAPSE_RUN_FILE) < 0 ||
        lapse_os_file_open(&destination->run_file, scratch_path, 0) < 0)
        return;
    flock(destination->run_file.descriptor, LOCK_SH);
    destination->run_file_page = lapse_os_file_map(destination->run_file.descriptor, 0, 1);
    destination->control = map_control(destination->path);
}

static int join_folder(struct lapse_destination *destination, bool never_moves)
{
    join = (struct lapse_join){ .run_id = destination->run_id, .joins_any_live_run = true, .never_moves = never_moves };
    join.command = lapse_destination_command(&join.command_bytes);
    int lock = lapse_folder_lock(destination->path);
    int error = lapse_folder_join(destination->path, &join);
    if (!error) {
        memcpy(destination->run_id, join.joined, sizeof join.joined);
        let_go(destination);
        hold(destination);
    }
    lapse_folder_unlock(lock);
    return error;
}

static int make_absolute(char out[LAPSE_PATH_BYTES], const char *path)
{
    if (!*path)
        return -ENOENT;
    if (*path == '/')
        return snprintf(out, LAPSE_PATH_BYTES, "%s", path) < LAPSE_PATH_BYTES ? 0 : -ENAMETOOLONG;
    return getcwd(scratch_path, sizeof scratch_path) ? lapse_path_join(out, scratch_path, path) : -errno;
}

int lapse_destination_open(struct lapse_destination **destination, const char *path, const char *run_id)
{
    struct lapse_destination *made = lapse_os_map(sizeof *made);
    if (!made)
        return -ENOMEM;
    made->run_file.descriptor = -1;
    snprintf(made->run_id, sizeof made->run_id, "%s", run_id);
    int error = path ? make_absolute(made->path, path) : 0;
    if (path && !error)
        error = join_folder(made, false);
    if (error)
        lapse_os_unmap(made, sizeof *made);
    else
        *destination = made;
    return error;
}

int lapse_destination_restore(struct lapse_destination *destination)
{
    return join_folder(destination, true);
}

void lapse_destination_put_down(struct lapse_destination *destination)
{
    if (!destination->is_control_in_use && lapse_path_join(scratch_path, destination->path, LAPSE_RUN_FILE) == 0)
        lapse_os_file_put_down(&destination->run_file, scratch_path);
}

/* A control file that is in use stays mapped, for the threads that have not yet heard of the stop. */
void lapse_destination_close(struct lapse_destination *destination)
{
    let_go(destination);
    if (!destination->is_control_in_use)
        lapse_os_file_unmap(destination->control, sizeof *destination->control);
    lapse_os_unmap(destination, sizeof *destination);
}
