#include "runtime/run/append.h"

#include "format/block.h"
#include "runtime/os/file.h"

static uint64_t reserve(_Atomic uint64_t *end, uint64_t bytes)
{
    return atomic_fetch_add_explicit(end, lapse_block_aligned(bytes), memory_order_relaxed);
}

/* Does nothing if another writer has claimed space since. */
static void unreserve(_Atomic uint64_t *end, uint64_t offset, uint64_t bytes)
{
    uint64_t expected = offset + lapse_block_aligned(bytes);
    atomic_compare_exchange_strong(end, &expected, offset);
}

static int write_header(int descriptor, struct lapse_block header, uint64_t offset)
{
    uint64_t written = 0;
    header.magic = LAPSE_BLOCK_MAGIC;
    header.version = LAPSE_FORMAT_VERSION;
    header.header_crc = lapse_block_header_crc(&header);
    return lapse_os_write_at(descriptor, (struct lapse_os_bytes){ &header, sizeof header },
                             (struct lapse_os_bytes){ 0 }, offset, &written);
}

int lapse_append_sealed(int descriptor, _Atomic uint64_t *end, struct lapse_block header, const void *stored,
                        uint32_t stored_bytes)
{
    lapse_block_seal(&header, stored, stored_bytes);
    uint64_t bytes = sizeof header + stored_bytes;
    uint64_t offset = reserve(end, bytes);
    uint64_t written = 0;
    int error = lapse_os_write_at(descriptor, (struct lapse_os_bytes){ &header, sizeof header },
                                  (struct lapse_os_bytes){ stored, stored_bytes }, offset, &written);
    struct lapse_block padding = { .kind = LAPSE_BLOCK_PADDING, .size = (uint32_t)(written - sizeof header) };
    if (error && written >= sizeof header)
        write_header(descriptor, padding, offset);
    else if (error && lapse_os_write_zeros_at(descriptor, (size_t)written, offset) == 0)
        unreserve(end, offset, bytes);
    return error;
}

int lapse_append_live(int descriptor, _Atomic uint64_t *end, uint64_t stream_id, enum lapse_block_kind kind,
                      uint32_t bytes, uint64_t *offset)
{
    *offset = reserve(end, bytes);
    /* The zeros claim the space on the disk. Without them, a full disk would be a SIGBUS at some later store. */
    int error = lapse_os_write_zeros_at(descriptor, bytes, *offset);
    if (error) {
        unreserve(end, *offset, bytes);
        return error;
    }
    struct lapse_block header = { .kind = kind, .live = 1, .stream = stream_id, .size = bytes - sizeof header };
    return write_header(descriptor, header, *offset);
}
