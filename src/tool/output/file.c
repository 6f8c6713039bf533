/* Output goes to a file with no name, which is linked and renamed into place at the end, so that even a killed writer
 * leaves nothing behind. Where the file system has no such files, it goes to a hidden one. */
#include "tool/output/file.h"

#include "tool/read/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

struct output_file {
    FILE *stream;
    char *path;   /* as the user gave it */
    char *target; /* with links resolved; NULL if the stream is written directly */
    char *hidden; /* beside the target */
    bool hidden_exists;
};

static bool fail(const char *path, int cause, GError **error)
{
    g_set_error(error, TRACE_ERROR, cause, "cannot write %s: %s. Choose another output with -o.", path,
                g_strerror(cause));
    return false;
}

static bool is_same_file(const char *path, const struct stat *other)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == other->st_dev && status.st_ino == other->st_ino;
}

static bool avoids_inputs(const struct output_file *file, const char *const *inputs, size_t count, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(file->target);
    for (size_t i = 0; i < count; i++) {
        struct stat input;
        if (strcmp(inputs[i], "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(inputs[i], &input))
            continue;
        bool is_input = is_same_file(file->target, &input);
        if (is_input || is_same_file(folder, &input)) {
            g_set_error(error, TRACE_ERROR, 0, "cannot write %s: it is %s being read. Choose another output with -o.",
                        file->path, is_input ? "a trace that is" : "inside a trace that is");
            return false;
        }
    }
    return true;
}

static FILE *open_temporary(struct output_file *file, const struct stat *replaced)
{
    if (replaced && access(file->target, W_OK))
        return NULL;
    g_autofree char *folder = g_path_get_dirname(file->target);
    file->hidden = g_strdup_printf("%s/.lapse-%08x%08x", folder, g_random_int(), g_random_int());
    int descriptor = access("/proc/self/fd", F_OK) ? -1 : open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        descriptor = open(file->hidden, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
        file->hidden_exists = descriptor >= 0;
    }
    if (descriptor < 0)
        return NULL;
    if (replaced)
        fchmod(descriptor, replaced->st_mode & 0777);
    return fdopen(descriptor, "w");
}

static bool open_stream(struct output_file *file, const char *const *inputs, size_t count, GError **error)
{
    struct stat status;
    bool exists = stat(file->path, &status) == 0;
    if (strcmp(file->path, "-") == 0) {
        file->stream = fdopen(dup(STDOUT_FILENO), "w");
    } else if (exists && !S_ISREG(status.st_mode)) {
        file->stream = fopen(file->path, "we");
    } else if (exists || (errno == ENOENT && *file->path)) {
        file->target = exists ? realpath(file->path, NULL) : g_strdup(file->path);
        if (file->target && !avoids_inputs(file, inputs, count, error))
            return false;
        file->stream = file->target ? open_temporary(file, exists ? &status : NULL) : NULL;
    }
    return file->stream || fail(file->path, errno, error);
}

struct output_file *output_file_create(const char *path, const char *const *inputs, size_t count, GError **error)
{
    struct output_file *file = g_new0(struct output_file, 1);
    file->path = g_strdup(path);
    if (open_stream(file, inputs, count, error))
        return file;
    output_file_discard(file);
    return NULL;
}

FILE *output_file_stream(const struct output_file *file)
{
    return file->stream;
}

/* Returns false with errno set. A write that failed earlier has left its cause there. */
static bool put_in_place(struct output_file *file)
{
    if (fflush(file->stream) || ferror(file->stream))
        return false;
    if (file->target && !file->hidden_exists) {
        g_autofree char *unnamed = g_strdup_printf("/proc/self/fd/%d", fileno(file->stream));
        if (linkat(AT_FDCWD, unnamed, AT_FDCWD, file->hidden, AT_SYMLINK_FOLLOW))
            return false;
        file->hidden_exists = true;
    }
    if (fclose(g_steal_pointer(&file->stream)) || (file->target && rename(file->hidden, file->target)))
        return false;
    file->hidden_exists = false;
    return true;
}

bool output_file_commit(struct output_file *file, GError **error)
{
    bool done = put_in_place(file) || fail(file->path, errno ? errno : EIO, error);
    output_file_discard(file);
    return done;
}

void output_file_discard(struct output_file *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->hidden_exists)
        unlink(file->hidden);
    g_free(file->hidden);
    g_free(file->target);
    g_free(file->path);
    g_free(file);
}

static ssize_t write_some(void *file, const char *bytes, size_t count)
{
    return (ssize_t)gzfwrite(bytes, 1, count, file);
}

static int close_file(void *file)
{
    return gzclose(file) == Z_OK ? 0 : EOF;
}

FILE *gzip_stream(FILE *target)
{
    gzFile file = gzdopen(dup(fileno(target)), "wb1");
    return file ? fopencookie(file, "w", (cookie_io_functions_t){ .write = write_some, .close = close_file }) : NULL;
}
