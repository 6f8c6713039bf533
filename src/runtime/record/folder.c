/* Decides what may happen to whatever is at a trace's path. Nothing here deletes a trace, or touches anything else. */
#include "runtime/record/folder.h"

#include "format/block.h"
#include "format/decode.h"
#include "format/encode.h"
#include "runtime/os/file.h"
#include "runtime/os/memory.h"
#include "runtime/os/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { JOIN_TRIES = 8 };

enum occupant { NOTHING, EMPTY_FOLDER, TRACE_FOLDER, TRACE_FILE, STRANGER };

/* Too large for the stack of a small thread or a signal handler. */
struct scratch {
    char draft[LAPSE_PATH_BYTES];
    char file[LAPSE_PATH_BYTES];
    struct lapse_block block;
    uint8_t content[LAPSE_RUN_FILE_BYTES - sizeof(struct lapse_block)];
};

static int length_without_slashes(const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return (int)length;
}

int lapse_path_join(char out[LAPSE_PATH_BYTES], const char *folder, const char *name)
{
    return snprintf(out, LAPSE_PATH_BYTES, "%s/%s", folder, name) < LAPSE_PATH_BYTES ? 0 : -ENAMETOOLONG;
}

int lapse_path_beside(char out[LAPSE_PATH_BYTES], const char *path, const char *suffix)
{
    int length = length_without_slashes(path);
    const char *slash = memrchr(path, '/', (size_t)length);
    int folder = slash ? (int)(slash + 1 - path) : 0;
    int bytes = snprintf(out, LAPSE_PATH_BYTES, "%.*s.%.*s.%s", folder, path, length - folder, path + folder, suffix);
    return bytes < LAPSE_PATH_BYTES ? 0 : -ENAMETOOLONG;
}

static char lock_path[LAPSE_PATH_BYTES];

/* The lock is a file, since NFS can't lock a folder. Its holder deletes it, so whoever waited must look again. */
int lapse_folder_lock(const char *path)
{
    for (int error = lapse_path_beside(lock_path, path, "lock"); !error;) {
        struct lapse_os_file file;
        int lock = lapse_os_file_open(&file, lock_path, O_CREAT | O_NOFOLLOW);
        if (lock < 0)
            return lock;
        if (flock(lock, LOCK_EX) < 0 && errno != EINTR)
            return lock;
        if (flock(lock, LOCK_EX | LOCK_NB) == 0 && lapse_os_file_is_at(&file, lock_path))
            return lock;
        close(lock);
    }
    return -ENAMETOOLONG;
}

void lapse_folder_unlock(int lock)
{
    if (lock < 0)
        return;
    unlink(lock_path);
    flock(lock, LOCK_UN); /* a child that was forked meanwhile shares the descriptor */
    close(lock);
}

/* Whether `test` holds for any entry. opendir() would allocate. */
static bool any_entry(const char *path, bool (*test)(int folder, const char *name))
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
            found = strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && test(folder, name);
            at += entry_bytes;
        }
    }
    close(folder);
    return found;
}

static bool exists(int folder, const char *name)
{
    (void)folder, (void)name;
    return true;
}

static bool is_being_written(int folder, const char *name)
{
    const char *suffix = strrchr(name, '.');
    if (!suffix || strcmp(suffix, LAPSE_STREAM_SUFFIX) != 0)
        return false;
    /* NFS grants an exclusive lock only to a writer; elsewhere, another user's file can still be tested. */
    int file = openat(folder, name, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    bool is_held = flock(file, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    flock(file, LOCK_UN);
    close(file);
    return is_held;
}

bool lapse_folder_has_writers(const char *path)
{
    return any_entry(path, is_being_written);
}

/* Whether the file is a trace. If it opens with a run entry, that gives `run_id`. */
static bool read_run_id(const char *path, char run_id[LAPSE_RUN_ID_BYTES])
{
    struct {
        struct lapse_block block;
        uint8_t content[256];
    } head;
    size_t bytes = lapse_os_read_text(path, (char *)&head, sizeof head);
    if (bytes < sizeof head.block.magic || head.block.magic != LAPSE_BLOCK_MAGIC)
        return false;
    if (bytes < sizeof head.block || head.block.kind != LAPSE_BLOCK_TRACE || head.block.codec != LAPSE_CODEC_PLAIN)
        return true;
    for (struct lapse_cursor in = { .at = head.content, .end = (uint8_t *)&head + bytes }; in.at < in.end;) {
        unsigned type = *in.at++;
        uint64_t entry_bytes = lapse_get_number(&in);
        if (type == LAPSE_ENTRY_RUN) {
            const char *text = lapse_get_text(&in, &bytes);
            snprintf(run_id, LAPSE_RUN_ID_BYTES, "%.*s", (int)bytes, text);
            break;
        }
        lapse_get_bytes(&in, entry_bytes);
    }
    return true;
}

/* Returns an `enum occupant`, or an error. */
static int look_at(const char *path, char run_id[LAPSE_RUN_ID_BYTES], char room[LAPSE_PATH_BYTES])
{
    struct stat status;
    run_id[0] = '\0';
    if (lstat(path, &status) < 0)
        return errno == ENOENT ? NOTHING : -errno;
    if (stat(path, &status) < 0)
        return STRANGER;
    if (S_ISREG(status.st_mode))
        return read_run_id(path, run_id) ? TRACE_FILE : STRANGER;
    if (!S_ISDIR(status.st_mode) || access(path, R_OK) < 0 || lapse_path_join(room, path, LAPSE_RUN_FILE) < 0)
        return STRANGER;
    if (read_run_id(room, run_id))
        return TRACE_FOLDER;
    return any_entry(path, exists) ? STRANGER : EMPTY_FOLDER;
}

static int move_aside(const char *path, char moved_to[LAPSE_PATH_BYTES])
{
    int length = length_without_slashes(path);
    int stem = length - (int)strlen(LAPSE_STREAM_SUFFIX);
    if (stem <= 0 || memcmp(path + stem, LAPSE_STREAM_SUFFIX, strlen(LAPSE_STREAM_SUFFIX)) != 0)
        stem = length;
    struct stat status;
    int error = 0;
    for (unsigned number = 1; !error; number++) {
        int bytes = snprintf(moved_to, LAPSE_PATH_BYTES, "%.*s.%u%.*s", stem, path, number, length - stem, path + stem);
        if (bytes >= LAPSE_PATH_BYTES)
            error = -ENAMETOOLONG;
        else if (lstat(moved_to, &status) == 0)
            continue;
        else if (errno != ENOENT || rename(path, moved_to) < 0)
            error = -errno;
        else
            return 0;
    }
    moved_to[0] = '\0';
    return error;
}

int lapse_folder_vacate(const char *path, char moved_to[LAPSE_PATH_BYTES])
{
    char run_id[LAPSE_RUN_ID_BYTES];
    int occupant = look_at(path, run_id, moved_to);
    moved_to[0] = '\0';
    if (occupant <= NOTHING)
        return occupant;
    if (occupant != TRACE_FOLDER && occupant != TRACE_FILE)
        return -EEXIST;
    return occupant == TRACE_FOLDER && lapse_folder_has_writers(path) ? -EBUSY : move_aside(path, moved_to);
}

static int write_run_file(const char *folder, const struct lapse_join *join, struct scratch *scratch)
{
    size_t command_bytes = join->command_bytes < LAPSE_MAX_TEXT_BYTES ? join->command_bytes : LAPSE_MAX_TEXT_BYTES;
    const struct lapse_wire_value values[] = {
        lapse_wire_text(join->joined, strlen(join->joined)),
        lapse_wire_text(join->command, command_bytes),
    };
    uint32_t length = (uint32_t)(lapse_put_entry(scratch->content, LAPSE_ENTRY_RUN, values, 2) - scratch->content);
    scratch->block = (struct lapse_block){ .kind = LAPSE_BLOCK_TRACE, .length = length };
    lapse_block_seal(&scratch->block, scratch->content, length);
    int error = lapse_path_join(scratch->file, folder, LAPSE_RUN_FILE);
    int file = error ? error : open(scratch->file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return error ? error : -errno;
    error = lapse_os_write(file, &scratch->block, sizeof scratch->block + length);
    close(file);
    if (error)
        unlink(scratch->file);
    return error;
}

/* Prepares the folder under another name, so that nobody meets one that has no run file. */
static int make_folder(const char *path, bool holds_packed_file, const struct lapse_join *join, struct scratch *scratch)
{
    char name[64];
    snprintf(name, sizeof name, "%016" PRIx64, lapse_os_random());
    int error = lapse_path_beside(scratch->draft, path, name);
    if (error || mkdir(scratch->draft, 0777) < 0)
        return error ? error : -errno;
    error = write_run_file(scratch->draft, join, scratch);
    if (!error && holds_packed_file) {
        snprintf(name, sizeof name, "packed-%016" PRIx64 LAPSE_STREAM_SUFFIX, lapse_os_random());
        error = lapse_path_join(scratch->file, scratch->draft, name);
        if (!error && rename(path, scratch->file) < 0)
            error = -errno;
    }
    if (!error && rename(scratch->draft, path) < 0)
        error = -errno;
    if (error && lapse_path_join(scratch->file, scratch->draft, LAPSE_RUN_FILE) == 0) {
        unlink(scratch->file);
        rmdir(scratch->draft);
    }
    return error;
}

static int try_to_join(const char *path, struct lapse_join *join, struct scratch *scratch)
{
    char found[LAPSE_RUN_ID_BYTES];
    int occupant = look_at(path, found, scratch->file);
    bool is_ours = strcmp(found, join->joined) == 0;
    if (occupant < 0 || occupant == STRANGER)
        return occupant < 0 ? occupant : -EEXIST;
    if (occupant == EMPTY_FOLDER)
        return write_run_file(path, join, scratch);
    if (occupant == NOTHING || (occupant == TRACE_FILE && is_ours))
        return make_folder(path, occupant == TRACE_FILE, join, scratch);
    if (is_ours)
        return 0;
    if (occupant == TRACE_FOLDER && lapse_folder_has_writers(path)) {
        if (join->joins_any_live_run)
            memcpy(join->joined, found, sizeof found);
        return join->joins_any_live_run ? 0 : -EBUSY;
    }
    int error = join->never_moves ? -EEXIST : move_aside(path, join->moved_to);
    return error ? error : make_folder(path, false, join, scratch);
}

int lapse_folder_join(const char *path, struct lapse_join *join)
{
    struct scratch *scratch = lapse_os_map(sizeof *scratch);
    if (!scratch)
        return -ENOMEM;
    join->moved_to[0] = '\0';
    snprintf(join->joined, sizeof join->joined, "%s", join->run_id);
    /* Where the file system has no locks, another process may make the folder first. */
    int error = -ENOTEMPTY;
    for (int i = 0; i < JOIN_TRIES && error == -ENOTEMPTY; i++)
        error = try_to_join(path, join, scratch);
    lapse_os_unmap(scratch, sizeof *scratch);
    return error;
}
