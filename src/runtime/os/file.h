/* Files, as a guest must use them: no call here raises a signal, or trusts a descriptor that it has kept.
 * Those that return an int give 0, or a descriptor, or a negative errno value. They may change errno. */
#ifndef LAPSE_OS_FILE_H
#define LAPSE_OS_FILE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An open file. The program may close its descriptor at any time, and use the number for something else. */
struct lapse_os_file {
    atomic_int descriptor; /* or -1 */
    atomic_uint borrowers;
    uint64_t device;
    uint64_t inode;
};

enum lapse_os_opening { LAPSE_OS_EXISTING, LAPSE_OS_ANY, LAPSE_OS_NEW };

/* Opens for reading and writing. A NULL path makes a file in memory. */
int lapse_os_file_open(struct lapse_os_file *file, const char *path, enum lapse_os_opening opening);

/* Returns a descriptor that is this file's, opening `path` again if the program has closed the last one. Several
 * threads may borrow at once. Call lapse_os_file_return() afterwards, even if this fails. */
int lapse_os_file_borrow(struct lapse_os_file *file, const char *path, bool *is_deleted);
void lapse_os_file_return(struct lapse_os_file *file);

bool lapse_os_file_is_at(const struct lapse_os_file *file, const char *path);
void lapse_os_file_close(struct lapse_os_file *file);

/* Closes the descriptor, but only if the next borrower will be able to open `path` again. */
void lapse_os_file_close_for_now(struct lapse_os_file *file, const char *path);

/* An advisory lock on the whole file, which waits for any that conflicts. The kernel drops it when the last descriptor
 * and the last mapping have gone, however the process ends. */
enum lapse_os_locking { LAPSE_OS_UNLOCKED, LAPSE_OS_SHARED, LAPSE_OS_EXCLUSIVE };
int lapse_os_file_lock(int descriptor, enum lapse_os_locking locking);

/* Gives back the space of the file's first `bytes`, which read as zeros from then on. */
void lapse_os_file_discard(int descriptor, uint64_t bytes);

/* The largest file that this process may write, or UINT64_MAX. */
uint64_t lapse_os_file_size_limit(void);

struct lapse_os_bytes {
    const void *start;
    size_t count;
};

/* Writes `head` and then `tail` at `offset`, and adds to `*written` what it wrote even if it fails. */
int lapse_os_write_at(int descriptor, struct lapse_os_bytes head, struct lapse_os_bytes tail, uint64_t offset,
                      uint64_t *written);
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

/* Gives back the file's space under the whole pages in part of a mapping, where the file system can. */
void lapse_os_file_discard_mapped(void *start, size_t bytes);

#endif
