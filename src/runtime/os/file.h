/* Files, as a guest must use them: no call here raises a signal, or trusts a descriptor that it has kept.
 * Those that return an int give 0, or a descriptor, or a negative errno value. They may change errno. */
#ifndef LAPSE_OS_FILE_H
#define LAPSE_OS_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

/* An open file. The program may close its descriptor at any time, and use the number for something else. */
struct lapse_os_file {
    int descriptor;
    uint64_t device;
    uint64_t inode;
};

/* Opens for reading and writing, with more `flags` if need be. A NULL path makes a file in memory. */
int lapse_os_file_open(struct lapse_os_file *file, const char *path, int flags);

/* Returns a descriptor that is this file's, opening `path` again if it must. -ENOENT means that it was deleted. */
int lapse_os_file_check(struct lapse_os_file *file, const char *path);

bool lapse_os_file_is_at(const struct lapse_os_file *file, const char *path);
void lapse_os_file_close(struct lapse_os_file *file);

/* Closes its descriptor if lapse_os_file_check() could open `path` again. */
void lapse_os_file_put_down(struct lapse_os_file *file, const char *path);

/* Writes the parts at `offset`, using them up, and adds to `*written` what it wrote even if it fails. */
int lapse_os_write_at(int descriptor, struct iovec *parts, int count, uint64_t offset, uint64_t *written);
int lapse_os_write_zeros_at(int descriptor, size_t bytes, uint64_t offset);
/* Writes at the descriptor's own offset. */
int lapse_os_write(int descriptor, const void *bytes, size_t count);

/* Whether it read exactly that much. */
bool lapse_os_read_at(int descriptor, void *bytes, size_t count, uint64_t offset);

/* Reads what fits of a small file, terminates it, and returns its length: 0 on any failure. */
size_t lapse_os_read_text(const char *path, char *text, size_t capacity);

/* Maps part of a file, at any offset, to be shared and written. The space must exist. Returns NULL with errno set. */
void *lapse_os_file_map(int descriptor, uint64_t offset, size_t bytes);
void lapse_os_file_unmap(void *mapped, size_t bytes);

#endif
