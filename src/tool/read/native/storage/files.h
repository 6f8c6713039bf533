/* The files behind a trace. There may be more of them than a process has descriptors, and any thread may read them. */
#ifndef LAPSE_READ_NATIVE_STORAGE_FILES_H
#define LAPSE_READ_NATIVE_STORAGE_FILES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct file {
    struct files *files;
    char *path;
    int descriptor; /* -1 while it is closed */
    dev_t device;
    ino_t inode;
    bool running; /* a writer held it when it was added */
};

/* Whether a writer holds a file's lock. That is unknown on a file system that has no locks. */
enum writer_presence { WRITER_ABSENT, WRITER_PRESENT, WRITER_UNKNOWN };
enum writer_presence writer_probe(int descriptor);

struct files *files_new(void);
void files_free(struct files *files);

/* Takes over `descriptor`. If `can_reopen`, it may be closed and `path` opened again later. */
struct file *files_add(struct files *files, const char *path, int descriptor, bool can_reopen);

/* Keeps a copy of bytes that may change where they came from. Returns the file that holds it, at `*offset`. */
struct file *files_keep(struct files *files, const void *bytes, size_t count, uint64_t *offset, GError **error);

/* These return -1 with `error` set. A read is short only at the end of the file. */
ssize_t file_read(struct file *file, void *bytes, size_t count, uint64_t offset, GError **error);
int64_t file_size(struct file *file, GError **error);

/* Opens a temporary file that has no name. Returns -1 with `error` set. */
int scratch_open(GError **error);
bool scratch_append(int descriptor, const void *bytes, size_t count, GError **error);

/* Writes everything, or returns false with errno set. */
bool write_whole(int descriptor, const void *bytes, size_t count);

#endif
