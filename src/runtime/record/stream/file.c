#include "runtime/record/stream/file.h"

#include "runtime/os/process.h"

#include <errno.h>

enum { STATUS_BYTES = 3 * LAPSE_BLOCK_ALIGNMENT };
_Static_assert(sizeof(struct lapse_status_block) <= STATUS_BYTES, "it fits its block");

const char *lapse_stream_file_explain(int error)
{
    switch (-error) {
    case ENOSPC:
    case EDQUOT:
        return "the disk is full";
    case EFBIG:
        return "the file size limit is reached";
    case ENOENT:
        return "it has been deleted, or its folder does not exist";
    case EMFILE:
    case ENFILE:
    case EBADF:
        return "there is no file descriptor for it";
    case EACCES:
    case EPERM:
    case EROFS:
        return "permission is denied";
    case ENOTDIR:
        return "part of its path is not a folder";
    case ENAMETOOLONG:
        return "its path is too long";
    case ENOMEM:
        return "memory has run out";
    default:
        return "the system refused";
    }
}

static void warn_of_loss(struct lapse_stream_file *file, int error)
{
    file->error = error;
    if (!atomic_exchange(&file->is_quiet, true))
        lapse_os_warn("can't add to %s: %s. The program runs on, and the trace counts the events that it loses.",
                      *file->path ? file->path : "the recording in memory", lapse_stream_file_explain(error));
}

/* Where a sandbox won't say which file a descriptor is for, the stream's random id at the start of the file does. */
static bool opens_with_stream(const struct lapse_stream_file *file, int descriptor)
{
    struct lapse_block first;
    return descriptor >= 0 && lapse_os_read_at(descriptor, &first, sizeof first, 0) && first.stream == file->stream_id;
}

int lapse_stream_file_borrow(struct lapse_stream_file *file)
{
    bool is_deleted;
    int descriptor = lapse_os_file_borrow(&file->os, *file->path ? file->path : NULL, &is_deleted);
    if (is_deleted)
        file->is_deleted = true;
    int kept = file->os.descriptor;
    return descriptor < 0 && opens_with_stream(file, kept) ? kept : descriptor;
}

/* A deleted file is refused, since it would fill the disk unseen. */
static int borrow_for_writing(struct lapse_stream_file *file)
{
    int descriptor = lapse_stream_file_borrow(file);
    return file->is_deleted ? -ENOENT : descriptor;
}

/* Lets a reader tell that the file has been cut, even between two blocks. */
static void raise_least_size(struct lapse_status *status, uint64_t bytes)
{
    uint64_t least = __atomic_load_n(&status->least_file_bytes, __ATOMIC_RELAXED);
    while (least < bytes && !__atomic_compare_exchange_n(&status->least_file_bytes, &least, bytes, true,
                                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        ;
}

static int find_room(struct lapse_stream_file *file, int descriptor, enum lapse_block_kind kind, uint32_t bytes,
                     uint64_t *offset)
{
    *offset = LAPSE_RUN_FILE_BYTES;
    if (!file->is_run_file || *file->free_blocks <= 0 ||
        !lapse_append_reuse(descriptor, file->stream_id, kind, bytes, offset))
        return lapse_append_live(descriptor, file->end, file->stream_id, kind, bytes, offset);
    --*file->free_blocks;
    return 0;
}

static void *add_live(struct lapse_stream_file *file, enum lapse_block_kind kind, uint32_t bytes, uint64_t *offset,
                      int *error)
{
    int descriptor = borrow_for_writing(file);
    *error = descriptor < 0 ? descriptor : find_room(file, descriptor, kind, bytes, offset);
    void *block = *error ? NULL : lapse_os_file_map(descriptor, *offset, bytes);
    if (!block && !*error)
        *error = -errno;
    lapse_os_file_return(&file->os);
    return block;
}

struct lapse_block *lapse_stream_file_add_live(struct lapse_stream_file *file, enum lapse_block_kind kind,
                                               uint32_t bytes, uint64_t *offset)
{
    int error;
    uint64_t start = 0;
    struct lapse_block *block = add_live(file, kind, bytes, &start, &error);
    if (block)
        raise_least_size(&file->status->status, start + bytes);
    else
        warn_of_loss(file, error);
    if (offset)
        *offset = start;
    return block;
}

void lapse_stream_file_append(struct lapse_stream_file *file, struct lapse_block header, const void *content)
{
    int result = borrow_for_writing(file);
    if (result >= 0)
        result = lapse_append_sealed(result, file->end, header, content, header.length);
    lapse_os_file_return(&file->os);
    if (result < 0)
        warn_of_loss(file, result);
}

static int create_own(struct lapse_stream_file *file, const struct lapse_destination *destination)
{
    int result = lapse_folder_stream_path(file->path, destination->path, file->process_id, file->stream_id);
    if (result == 0 && (result = lapse_os_file_open(&file->os, file->path, LAPSE_OS_NEW)) >= 0)
        file->is_locked = lapse_os_file_lock(result, LAPSE_OS_SHARED) == 0;
    return result;
}

/* For a process that has dropped its privileges or run out of descriptors. It uses the destination's descriptor. */
static bool use_run_file(struct lapse_stream_file *file, struct lapse_destination *destination)
{
    int descriptor = lapse_destination_borrow_run_file(destination, file->path);
    lapse_os_file_return(&destination->run_file);
    if (descriptor < 0)
        return false;
    file->free_blocks = &destination->control->free_blocks;
    file->os = destination->run_file;
    file->end = &destination->control->run_file_end;
    file->is_run_file = destination->is_control_in_use = true;
    return true;
}

static int create(struct lapse_stream_file *file, struct lapse_destination *destination)
{
    if (!*destination->path)
        return lapse_os_file_open(&file->os, NULL, LAPSE_OS_NEW);
    int result = create_own(file, destination);
    if (result == -ENOENT && lapse_destination_restore(destination) == 0)
        result = create_own(file, destination);
    return result < 0 && use_run_file(file, destination) ? 0 : result;
}

int lapse_stream_file_open(struct lapse_stream_file *file, struct lapse_destination *destination, uint32_t process_id)
{
    /* Small ids are left to ports, which have no randomness. */
    file->stream_id = lapse_os_random() | UINT64_C(1) << 63;
    file->process_id = process_id;
    file->end = &file->own_end;
    int error = create(file, destination);
    if (error < 0)
        return error;
    uint64_t offset;
    if (!(file->status = add_live(file, LAPSE_BLOCK_STATUS, STATUS_BYTES, &offset, &error))) {
        lapse_stream_file_discard(file, false);
        return error;
    }
    file->status->header.length = sizeof file->status->status + sizeof file->status->open_losses;
    if (destination->queue && !file->is_run_file) {
        LAPSE_ASSERT(offset == 0); /* where `lapse record` looks for it */
        file->status->end = file->own_end;
        file->end = &file->status->end;
        file->queue = destination->queue;
    }
    return 0;
}

void lapse_stream_file_unlock(struct lapse_stream_file *file)
{
    file->is_quiet = true;
    int descriptor = lapse_stream_file_borrow(file);
    if (descriptor >= 0 && !file->is_run_file)
        lapse_os_file_lock(descriptor, LAPSE_OS_UNLOCKED);
    lapse_os_file_return(&file->os);
}

void lapse_stream_file_discard(struct lapse_stream_file *file, bool is_being_read)
{
    int descriptor = lapse_stream_file_borrow(file);
    if (*file->path && !file->is_run_file && !file->is_deleted)
        lapse_os_path_remove_file(file->path);
    else if (!*file->path && descriptor >= 0 && !is_being_read)
        lapse_os_file_discard(descriptor, *file->end);
    lapse_os_file_return(&file->os);
}

void lapse_stream_file_close(struct lapse_stream_file *file)
{
    lapse_os_file_unmap(file->status, STATUS_BYTES);
    if (!file->is_run_file)
        lapse_os_file_close(&file->os);
}
