/* Paths and folders on Linux. */
#include "runtime/os/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int check_length(int bytes)
{
    return bytes < LAPSE_PATH_BYTES ? 0 : -ENAMETOOLONG;
}

static int length_without_slashes(const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return (int)length;
}

int lapse_os_path_join(char out[LAPSE_PATH_BYTES], const char *folder, const char *name)
{
    return check_length(snprintf(out, LAPSE_PATH_BYTES, "%s/%s", folder, name));
}

int lapse_os_path_beside(char out[LAPSE_PATH_BYTES], const char *path, const char *suffix)
{
    int length = length_without_slashes(path);
    const char *slash = memrchr(path, '/', (size_t)length);
    int folder = slash ? (int)(slash + 1 - path) : 0;
    return check_length(
        snprintf(out, LAPSE_PATH_BYTES, "%.*s.%.*s.%s", folder, path, length - folder, path + folder, suffix));
}

int lapse_os_path_numbered(char out[LAPSE_PATH_BYTES], const char *path, const char *extension, unsigned number)
{
    int length = length_without_slashes(path);
    int stem = length - (int)strlen(extension);
    if (stem <= 0 || memcmp(path + stem, extension, strlen(extension)) != 0)
        stem = length;
    return check_length(snprintf(out, LAPSE_PATH_BYTES, "%.*s.%u%.*s", stem, path, number, length - stem, path + stem));
}

int lapse_os_path_absolute(char out[LAPSE_PATH_BYTES], const char *path)
{
    if (!*path)
        return -ENOENT;
    if (*path != '/' && !getcwd(out, LAPSE_PATH_BYTES))
        return -errno;
    int used = *path == '/' ? 0 : (int)strlen(out);
    return check_length(used + snprintf(out + used, (size_t)(LAPSE_PATH_BYTES - used), used ? "/%s" : "%s", path));
}

int lapse_os_path_of_link(char out[LAPSE_PATH_BYTES], const char *link)
{
    ssize_t bytes = readlink(link, out, LAPSE_PATH_BYTES - 1);
    out[bytes < 0 ? 0 : bytes] = '\0';
    return bytes < 0 ? -errno : 0;
}

int lapse_os_path_kind(const char *path)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return errno == ENOENT ? LAPSE_OS_MISSING : -errno;
    if (stat(path, &status) < 0)
        return LAPSE_OS_OTHER;
    if (S_ISREG(status.st_mode))
        return LAPSE_OS_FILE;
    return S_ISDIR(status.st_mode) && access(path, R_OK) == 0 ? LAPSE_OS_FOLDER : LAPSE_OS_OTHER;
}

int lapse_os_path_rename(const char *from, const char *to)
{
    return rename(from, to) < 0 ? -errno : 0;
}

int lapse_os_path_remove_file(const char *path)
{
    return unlink(path) < 0 ? -errno : 0;
}

int lapse_os_path_make_folder(const char *path)
{
    return mkdir(path, 0777) < 0 ? -errno : 0;
}

void lapse_os_path_remove_folder(const char *path)
{
    rmdir(path);
}

/* opendir() would call the program's allocator. */
bool lapse_os_path_any_entry(const char *path, bool (*test)(struct lapse_os_entry entry), void *context)
{
    _Alignas(struct dirent) char entries[1024];
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return false;
    bool found = false;
    for (long bytes; !found && (bytes = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < bytes && !found;) {
            unsigned short entry_bytes;
            memcpy(&entry_bytes, entries + at + offsetof(struct dirent, d_reclen), sizeof entry_bytes);
            const char *name = entries + at + offsetof(struct dirent, d_name);
            found = strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
                    test((struct lapse_os_entry){ folder, name, context });
            at += entry_bytes;
        }
    }
    close(folder);
    return found;
}

/* Returns 0 if nobody holds a lock on the file, -EWOULDBLOCK if someone does, or another error if it can't tell. */
static int probe_lock(int folder, const char *name)
{
    /* NFS grants an exclusive lock only to a writer. Elsewhere a reader gets one, and so can test another user's. */
    int file = openat(folder, name, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return -ENOENT;
    int result = flock(file, LOCK_EX | LOCK_NB) < 0 ? -errno : 0;
    flock(file, LOCK_UN);
    close(file);
    return result;
}

bool lapse_os_entry_is_locked(struct lapse_os_entry entry)
{
    return probe_lock(entry.folder, entry.name) == -EWOULDBLOCK;
}

bool lapse_os_path_is_unlocked(const char *path)
{
    return probe_lock(AT_FDCWD, path) == 0;
}
