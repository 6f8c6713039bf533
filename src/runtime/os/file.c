/* Files on Linux. */
#include "runtime/os/file.h"

#include "runtime/os/sanitizer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* Above the numbers that programs and shells choose by hand, but inside the kernel's first table: growing that
 * stalls a threaded program for milliseconds. */
enum { LOWEST_DESCRIPTOR = 48 };

/* Signals are blocked around these calls, so EINTR again and again means that a sandbox refuses the call with it. */
enum { MOST_INTERRUPTIONS = 100 };

/* MADV_POPULATE_WRITE, which older headers lack and older kernels refuse. */
enum { ADVICE_POPULATE_WRITE = 23 };

/* Opens a file under a number that the program is unlikely to want. */
static int open_high(const char *path, int flags)
{
    int low = path ? open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | flags, 0666) : memfd_create("lapse", MFD_CLOEXEC);
    if (low < 0)
        return -errno;
    int high = fcntl(low, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR);
    if (high < 0 && low > STDERR_FILENO)
        return low;
    close(low);
    return high < 0 ? -EMFILE : high;
}

static bool is_same(const struct lapse_os_file *file, const struct stat *status)
{
    return status->st_dev == file->device && status->st_ino == file->inode;
}

static bool is_open_as(const struct lapse_os_file *file, int descriptor, struct stat *status)
{
    return descriptor >= 0 && fstat(descriptor, status) == 0 && is_same(file, status);
}

int lapse_os_file_open(struct lapse_os_file *file, const char *path, enum lapse_os_opening opening)
{
    static const int flags[] = { [LAPSE_OS_ANY] = O_CREAT | O_NOFOLLOW, [LAPSE_OS_NEW] = O_CREAT | O_EXCL };
    struct stat status = { 0 };
    int descriptor = open_high(path, flags[opening]);
    if (descriptor >= 0 && fstat(descriptor, &status) < 0) {
        int error = -errno;
        close(descriptor);
        if (path && opening == LAPSE_OS_NEW)
            unlink(path);
        descriptor = error;
    }
    *file = (struct lapse_os_file){ descriptor < 0 ? -1 : descriptor, 0, status.st_dev, status.st_ino };
    return descriptor;
}

/* Puts a new descriptor in place of one that is no longer the file's. */
static int reopen(struct lapse_os_file *file, int stale, const char *path)
{
    struct stat status;
    int fresh = path ? open_high(path, 0) : -EBADF;
    if (fresh >= 0 && !is_open_as(file, fresh, &status)) {
        close(fresh);
        fresh = -ENOENT;
    }
    if (atomic_compare_exchange_strong(&file->descriptor, &stale, fresh < 0 ? -1 : fresh) || stale < 0)
        return fresh;
    /* Another thread has done it first. */
    if (fresh >= 0)
        close(fresh);
    return stale;
}

int lapse_os_file_borrow(struct lapse_os_file *file, const char *path, bool *is_deleted)
{
    struct stat status;
    file->borrowers++;
    int descriptor = file->descriptor;
    errno = 0;
    bool is_open = is_open_as(file, descriptor, &status);
    *is_deleted = false;
    /* A sandbox refuses to say whose the descriptor is, and would refuse the same of a new one. */
    if (!is_open && errno && errno != EBADF)
        return -errno;
    if (!is_open)
        descriptor = reopen(file, descriptor, path);
    *is_deleted = is_open ? path && status.st_nlink == 0 : descriptor == -ENOENT;
    return descriptor;
}

void lapse_os_file_return(struct lapse_os_file *file)
{
    file->borrowers--;
}

bool lapse_os_file_is_at(const struct lapse_os_file *file, const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && is_same(file, &status);
}

void lapse_os_file_close(struct lapse_os_file *file)
{
    struct stat status;
    if (is_open_as(file, file->descriptor, &status))
        close(file->descriptor);
    *file = (struct lapse_os_file){ .descriptor = -1 };
}

void lapse_os_file_close_for_now(struct lapse_os_file *file, const char *path)
{
    struct stat status;
    int descriptor = file->descriptor;
    int probe = is_open_as(file, descriptor, &status) && lapse_os_file_is_at(file, path) ? open_high(path, 0) : -1;
    if (probe < 0)
        return;
    close(probe);
    /* A borrower counts itself before it loads the descriptor, so it either is seen here or opens the file again. */
    file->descriptor = -1;
    if (!file->borrowers)
        close(descriptor);
}

int lapse_os_file_lock(int descriptor, enum lapse_os_locking locking)
{
    static const int operations[] = {
        [LAPSE_OS_UNLOCKED] = LOCK_UN, [LAPSE_OS_SHARED] = LOCK_SH, [LAPSE_OS_EXCLUSIVE] = LOCK_EX
    };
    return flock(descriptor, operations[locking]) < 0 ? -errno : 0;
}

void lapse_os_file_discard(int descriptor, uint64_t bytes)
{
    fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, (off_t)bytes);
}

uint64_t lapse_os_file_size_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) < 0 || limit.rlim_cur == RLIM_INFINITY ? UINT64_MAX : limit.rlim_cur;
}

/* Writing past the limit would raise SIGXFSZ. */
static bool is_within_limit(uint64_t end)
{
    return end <= lapse_os_file_size_limit();
}

int lapse_os_write_at(int descriptor, struct lapse_os_bytes head, struct lapse_os_bytes tail, uint64_t offset,
                      uint64_t *written)
{
    struct iovec both[] = { { (void *)head.start, head.count }, { (void *)tail.start, tail.count } }, *parts = both;
    uint64_t end = offset + head.count + tail.count;
    if (!is_within_limit(end))
        return -EFBIG;
    for (int count = tail.count ? 2 : 1, interruptions = 0; offset < end;) {
        ssize_t result = pwritev(descriptor, parts, count, (off_t)offset);
        if (result < 0 && errno == EINTR && interruptions++ < MOST_INTERRUPTIONS)
            continue;
        if (result <= 0)
            return result < 0 ? -errno : -ENOSPC;
        size_t done = (size_t)result;
        offset += done;
        *written += done;
        for (; count > 1 && done >= parts->iov_len; count--)
            done -= parts++->iov_len;
        *parts = (struct iovec){ (char *)parts->iov_base + done, parts->iov_len - done };
    }
    return 0;
}

int lapse_os_write_zeros_at(int descriptor, size_t bytes, uint64_t offset)
{
    static char zeros[64 << 10];
    int error = is_within_limit(offset + bytes) ? 0 : -EFBIG;
    for (uint64_t done = 0; done < bytes && !error;) {
        struct lapse_os_bytes part = { zeros, bytes - done < sizeof zeros ? (size_t)(bytes - done) : sizeof zeros };
        error = lapse_os_write_at(descriptor, part, (struct lapse_os_bytes){ 0 }, offset + done, &done);
    }
    return error;
}

int lapse_os_write(int descriptor, const void *bytes, size_t count)
{
    struct stat status;
    if (fstat(descriptor, &status) < 0)
        return -errno;
    if (S_ISREG(status.st_mode) && !is_within_limit((uint64_t)status.st_size + count))
        return -EFBIG;
    for (size_t done = 0, interruptions = 0; done < count;) {
        ssize_t result = write(descriptor, (const char *)bytes + done, count - done);
        if (result < 0 && errno == EINTR && interruptions++ < MOST_INTERRUPTIONS)
            continue;
        if (result <= 0)
            return result < 0 ? -errno : -ENOSPC;
        done += (size_t)result;
    }
    return 0;
}

bool lapse_os_read_at(int descriptor, void *bytes, size_t count, uint64_t offset)
{
    return pread(descriptor, bytes, count, (off_t)offset) == (ssize_t)count;
}

size_t lapse_os_read_text(const char *path, char *text, size_t capacity)
{
    size_t length = 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor >= 0) {
        for (ssize_t result; (result = read(descriptor, text + length, capacity - 1 - length)) > 0;)
            length += (size_t)result;
        close(descriptor);
    }
    text[length] = '\0';
    return length;
}

static size_t into_page(uint64_t position)
{
    return (size_t)(position % (uint64_t)getpagesize());
}

void *lapse_os_file_map(int descriptor, uint64_t offset, size_t bytes)
{
    size_t lead = into_page(offset);
    char *pages = mmap(NULL, lead + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)(offset - lead));
    if (pages == MAP_FAILED)
        return NULL;
    /* Takes the page faults now, rather than one by one inside the program's scopes. */
    madvise(pages, lead + bytes, ADVICE_POPULATE_WRITE);
    lapse_os_tsan_ignore_memory(pages, lead + bytes);
    return pages + lead;
}

void lapse_os_file_discard_mapped(void *start, size_t bytes)
{
    size_t lead = into_page(0 - (uintptr_t)start);
    if (bytes > lead)
        madvise((char *)start + lead, bytes - lead - into_page(bytes - lead), MADV_REMOVE);
}

void lapse_os_file_unmap(void *mapped, size_t bytes)
{
    size_t lead = into_page((uintptr_t)mapped);
    if (mapped)
        munmap((char *)mapped - lead, lead + bytes);
}
