/* Keeps the first files open, so that they outlive a rename or a removal, and opens the others one at a time. */
#include "tool/read/native/storage/files.h"

#include "tool/read/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

struct files {
    GPtrArray *all;
    size_t most_kept_open;
    pthread_mutex_t lock;   /* guards `transient`, and the descriptors of the files that are not kept open */
    struct file *transient; /* the one of those that is open at present */
    struct file *copies;
    uint64_t copied_bytes;
};

static void file_free(void *item)
{
    struct file *file = item;
    if (file->descriptor >= 0)
        close(file->descriptor);
    g_free(file->path);
    g_free(file);
}

struct files *files_new(void)
{
    struct rlimit limit = { 0 };
    getrlimit(RLIMIT_NOFILE, &limit);
    struct files *files = g_new0(struct files, 1);
    files->all = g_ptr_array_new_with_free_func(file_free);
    files->most_kept_open = MIN(limit.rlim_cur / 16, 256);
    pthread_mutex_init(&files->lock, NULL);
    return files;
}

void files_free(struct files *files)
{
    g_ptr_array_unref(files->all);
    pthread_mutex_destroy(&files->lock);
    g_free(files);
}

static void become_transient(struct file *file)
{
    struct file *last = file->files->transient;
    if (last) {
        close(last->descriptor);
        last->descriptor = -1;
    }
    file->files->transient = file;
}

enum writer_presence writer_probe(int descriptor)
{
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK ? WRITER_PRESENT : WRITER_UNKNOWN;
    flock(descriptor, LOCK_UN);
    return WRITER_ABSENT;
}

struct file *files_add(struct files *files, const char *path, int descriptor, bool can_reopen)
{
    struct stat status = { 0 };
    fstat(descriptor, &status);
    struct file *file = g_new(struct file, 1);
    bool is_running = writer_probe(descriptor) == WRITER_PRESENT;
    *file = (struct file){ files, g_strdup(path), descriptor, status.st_dev, status.st_ino, is_running };
    if (can_reopen && files->all->len >= files->most_kept_open)
        become_transient(file);
    g_ptr_array_add(files->all, file);
    return file;
}

static bool fail_to_read(const struct file *file, GError **error)
{
    g_set_error(error, TRACE_ERROR, TRACE_UNUSABLE, "cannot read %s: %s.", file->path, g_strerror(errno));
    return false;
}

static bool ensure_open(struct file *file, GError **error)
{
    if (file->descriptor >= 0)
        return true;
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0 && errno != ENOENT && errno != ENOTDIR)
        return fail_to_read(file, error);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) || status.st_dev != file->device || status.st_ino != file->inode) {
        if (descriptor >= 0)
            close(descriptor);
        g_set_error(error, TRACE_ERROR, TRACE_MOVED, "%s was packed, moved or removed while it was read.\nTry again.",
                    file->path);
        return false;
    }
    become_transient(file);
    file->descriptor = descriptor;
    return true;
}

static ssize_t read_whole(const struct file *file, uint8_t *bytes, size_t count, uint64_t offset, GError **error)
{
    size_t done = 0;
    while (done < count) {
        ssize_t got = pread(file->descriptor, bytes + done, count - done, (off_t)(offset + done));
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR) {
            fail_to_read(file, error);
            return -1;
        }
        done += (size_t)MAX(got, 0);
    }
    return (ssize_t)done;
}

ssize_t file_read(struct file *file, void *bytes, size_t count, uint64_t offset, GError **error)
{
    pthread_mutex_lock(&file->files->lock);
    bool stays_open = file->descriptor >= 0 && file != file->files->transient;
    ssize_t got = -1;
    if (!stays_open && ensure_open(file, error))
        got = read_whole(file, bytes, count, offset, error);
    pthread_mutex_unlock(&file->files->lock);
    return stays_open ? read_whole(file, bytes, count, offset, error) : got;
}

int64_t file_size(struct file *file, GError **error)
{
    struct stat status;
    pthread_mutex_lock(&file->files->lock);
    bool known = ensure_open(file, error) && (fstat(file->descriptor, &status) == 0 || fail_to_read(file, error));
    pthread_mutex_unlock(&file->files->lock);
    return known ? status.st_size : -1;
}

static void fail_to_keep(GError **error)
{
    g_set_error(error, TRACE_ERROR, TRACE_UNUSABLE,
                "cannot write a temporary file in %s: %s.\nSet TMPDIR to a folder that has room.", g_get_tmp_dir(),
                g_strerror(errno));
}

int scratch_open(GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "lapse-XXXXXX", NULL);
    int descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (descriptor < 0)
        fail_to_keep(error);
    else
        unlink(path);
    return descriptor;
}

bool write_whole(int descriptor, const void *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        ssize_t put = write(descriptor, (const uint8_t *)bytes + done, count - done);
        if (put < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(put, 0);
    }
    return true;
}

bool scratch_append(int descriptor, const void *bytes, size_t count, GError **error)
{
    if (write_whole(descriptor, bytes, count))
        return true;
    fail_to_keep(error);
    return false;
}

struct file *files_keep(struct files *files, const void *bytes, size_t count, uint64_t *offset, GError **error)
{
    if (!files->copies) {
        int descriptor = scratch_open(error);
        if (descriptor < 0)
            return NULL;
        files->copies = files_add(files, "a temporary file", descriptor, false);
    }
    *offset = files->copied_bytes;
    files->copied_bytes += count;
    return scratch_append(files->copies->descriptor, bytes, count, error) ? files->copies : NULL;
}
