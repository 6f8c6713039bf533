/* Joins a trace's folder, and keeps hold of it. */
#include "runtime/record/stream/destination.h"

#include "format/format.h"
#include "runtime/os/memory.h"
#include "runtime/os/process.h"
#include "runtime/record/state.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* These are too large for a small stack. */
static char file_path[LAPSE_PATH_BYTES];
static struct lapse_join join;

const char *lapse_destination_command(size_t *bytes)
{
    static char command[4096];
    *bytes = lapse_os_command(command, sizeof command);
    return command;
}

/* Maps a file of the folder that has at least `bytes`. One that may be created is filled with zeros, and the folder's
 * lock then keeps two writers from both doing so. */
static void *map_shared_file(const char *folder, const char *name, enum lapse_os_opening opening, size_t bytes)
{
    struct lapse_os_file file;
    if (lapse_os_path_join(file_path, folder, name) < 0 || lapse_os_file_open(&file, file_path, opening) < 0)
        return NULL;
    bool is_whole = lapse_os_read_at(file.descriptor, &(char){ 0 }, 1, bytes - 1) ||
                    (opening == LAPSE_OS_ANY && lapse_os_write_zeros_at(file.descriptor, bytes, 0) == 0);
    void *mapped = is_whole ? lapse_os_file_map(file.descriptor, 0, bytes) : NULL;
    lapse_os_file_close(&file);
    return mapped;
}

void lapse_destination_find_queue(struct lapse_destination *destination, const char *name)
{
    struct lapse_queue *queue = map_shared_file(destination->path, name, LAPSE_OS_EXISTING, sizeof *queue);
    if (queue && queue->magic == LAPSE_QUEUE_MAGIC)
        destination->queue = queue;
    else
        lapse_os_file_unmap(queue, sizeof *queue);
}

static void release_folder(struct lapse_destination *destination)
{
    lapse_state_set_spare_status(NULL);
    lapse_os_file_unmap(destination->status, sizeof *destination->status);
    destination->status = NULL;
    lapse_os_file_close(&destination->run_file);
}

static void hold_folder(struct lapse_destination *destination)
{
    if (lapse_os_path_join(file_path, destination->path, LAPSE_RUN_FILE) < 0 ||
        lapse_os_file_open(&destination->run_file, file_path, LAPSE_OS_EXISTING) < 0)
        return;
    lapse_os_file_lock(destination->run_file.descriptor, LAPSE_OS_SHARED);
    if ((destination->status = lapse_folder_map_status(destination->run_file.descriptor)))
        lapse_state_set_spare_status(&destination->status->losses.status);
    struct lapse_control *control =
        map_shared_file(destination->path, LAPSE_CONTROL_FILE, LAPSE_OS_ANY, sizeof *control);
    if (control && !control->run_file_end)
        control->run_file_end = LAPSE_RUN_FILE_BYTES;
    destination->control = control;
    destination->awaits_capture &= control != NULL;
}

static int join_folder(struct lapse_destination *destination, bool never_moves)
{
    join = (struct lapse_join){ .run_id = destination->run_id, .joins_any_live_run = true, .never_moves = never_moves };
    join.command = lapse_destination_command(&join.command_bytes);
    lapse_folder_lock(destination->path);
    int error = lapse_folder_join(destination->path, &join);
    if (!error) {
        memcpy(destination->run_id, join.joined, sizeof join.joined);
        release_folder(destination);
        hold_folder(destination);
    }
    lapse_folder_unlock();
    return error;
}

int lapse_destination_open(struct lapse_destination **destination, const char *path, const char *run_id)
{
    struct lapse_destination *made = lapse_os_map(sizeof *made);
    if (!made)
        return -ENOMEM;
    made->run_file.descriptor = -1;
    snprintf(made->run_id, sizeof made->run_id, "%s", run_id);
    int error = path ? lapse_os_path_absolute(made->path, path) : 0;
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

int lapse_destination_borrow_run_file(struct lapse_destination *destination, char path[LAPSE_PATH_BYTES])
{
    bool has_path = lapse_os_path_join(path, destination->path, LAPSE_RUN_FILE) == 0, is_deleted;
    int descriptor = lapse_os_file_borrow(&destination->run_file, has_path ? path : NULL, &is_deleted);
    return has_path && destination->control && !is_deleted ? descriptor : -1;
}

void lapse_destination_close_for_now(struct lapse_destination *destination)
{
    if (!destination->is_control_in_use && lapse_os_path_join(file_path, destination->path, LAPSE_RUN_FILE) == 0)
        lapse_os_file_close_for_now(&destination->run_file, file_path);
}

/* A control file that is in use stays mapped, for the threads that have not yet heard of the stop. */
void lapse_destination_close(struct lapse_destination *destination)
{
    release_folder(destination);
    if (!destination->is_control_in_use)
        lapse_os_file_unmap(destination->control, sizeof *destination->control);
    lapse_os_unmap(destination, sizeof *destination);
}
