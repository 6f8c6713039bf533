/* An append goes wholly to the tail, and the tail goes wholly to the file, so no read spans the two. */
#include "tool/read/sorting/spool.h"

#include "tool/read/failure.h"
#include "tool/read/native/storage/files.h"

#include <string.h>
#include <unistd.h>

enum { MOST_TAIL_BYTES = 4 << 20 };

void spool_clear(struct spool *spool)
{
    if (spool->file_bytes)
        close(spool->descriptor);
    g_clear_pointer(&spool->tail, g_byte_array_unref);
    spool->file_bytes = 0;
}

static void spill(struct spool *spool, GError **error)
{
    if (!spool->file_bytes && (spool->descriptor = scratch_open(error)) < 0)
        return;
    scratch_append(spool->descriptor, spool->tail->data, spool->tail->len, error);
    spool->file_bytes += spool->tail->len;
    g_byte_array_set_size(spool->tail, 0);
}

uint64_t spool_append(struct spool *spool, const void *bytes, size_t count, GError **error)
{
    if (!spool->tail)
        spool->tail = g_byte_array_new();
    if (!*error && spool->tail->len && spool->tail->len + count > MOST_TAIL_BYTES)
        spill(spool, error);
    uint64_t offset = spool->file_bytes + spool->tail->len;
    if (!*error)
        g_byte_array_append(spool->tail, bytes, (guint)count);
    return offset;
}

void spool_read(const struct spool *spool, void *bytes, size_t count, uint64_t offset, GError **error)
{
    if (!*error && offset >= spool->file_bytes)
        memcpy(bytes, spool->tail->data + (offset - spool->file_bytes), count);
    else if (!*error && pread(spool->descriptor, bytes, count, (off_t)offset) != (ssize_t)count)
        g_set_error(error, TRACE_ERROR, TRACE_UNUSABLE, "cannot read back a temporary file.\nCheck $TMPDIR.");
    if (*error)
        memset(bytes, 0, count);
}
