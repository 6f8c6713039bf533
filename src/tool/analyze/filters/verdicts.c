/* The file is made when the first page is left. What was never written to it reads as zero. */
#include "tool/analyze/filters/verdicts.h"

#include "tool/read/native/storage/files.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { PAGE_BYTES = 16 << 10 };

struct verdicts {
    int file; /* or -1 */
    GError *failure;
    uint64_t page_offset;
    bool is_changed;
    uint8_t page[PAGE_BYTES];
};

struct verdicts *verdicts_new(void)
{
    struct verdicts *verdicts = g_new0(struct verdicts, 1);
    verdicts->file = -1;
    return verdicts;
}

void verdicts_free(struct verdicts *verdicts)
{
    if (verdicts->file >= 0)
        close(verdicts->file);
    g_clear_error(&verdicts->failure);
    g_free(verdicts);
}

static void fail(struct verdicts *verdicts, int code)
{
    if (!verdicts->failure)
        g_set_error(&verdicts->failure, TRACE_ERROR, TRACE_UNUSABLE,
                    "cannot keep the chosen calls in a temporary file: %s.\nSet TMPDIR to a folder with room.",
                    g_strerror(code));
}

static void load(struct verdicts *verdicts, uint8_t *bytes, size_t count, uint64_t offset)
{
    memset(bytes, 0, count);
    if (verdicts->file >= 0 && pread(verdicts->file, bytes, count, (off_t)offset) < 0)
        fail(verdicts, errno);
}

static void store(struct verdicts *verdicts, const uint8_t *bytes, size_t count, uint64_t offset)
{
    if (verdicts->file < 0 && !verdicts->failure)
        verdicts->file = scratch_open(&verdicts->failure);
    ssize_t written = pwrite(verdicts->file, bytes, count, (off_t)offset);
    if (written != (ssize_t)count)
        fail(verdicts, written < 0 ? errno : ENOSPC);
}

static bool page_holds(const struct verdicts *verdicts, uint64_t serial)
{
    return serial / 8 - verdicts->page_offset < PAGE_BYTES;
}

static void turn_to(struct verdicts *verdicts, uint64_t serial)
{
    if (page_holds(verdicts, serial))
        return;
    if (verdicts->is_changed)
        store(verdicts, verdicts->page, PAGE_BYTES, verdicts->page_offset);
    verdicts->is_changed = false;
    verdicts->page_offset = serial / 8 / PAGE_BYTES * PAGE_BYTES;
    load(verdicts, verdicts->page, PAGE_BYTES, verdicts->page_offset);
}

void verdicts_choose(struct verdicts *verdicts, uint64_t serial, uint64_t current)
{
    turn_to(verdicts, current);
    if (page_holds(verdicts, serial)) {
        verdicts->page[serial / 8 % PAGE_BYTES] |= 1 << serial % 8;
        verdicts->is_changed = true;
        return;
    }
    uint8_t byte;
    load(verdicts, &byte, 1, serial / 8);
    byte |= 1 << serial % 8;
    store(verdicts, &byte, 1, serial / 8);
}

bool verdicts_has_chosen(struct verdicts *verdicts, uint64_t serial)
{
    turn_to(verdicts, serial);
    return verdicts->page[serial / 8 % PAGE_BYTES] >> serial % 8 & 1;
}

bool verdicts_check(const struct verdicts *verdicts, GError **error)
{
    if (verdicts->failure)
        g_propagate_error(error, g_error_copy(verdicts->failure));
    return !verdicts->failure;
}
