#include "runtime/run/append.h"

#include "format/block.h"
#include "runtime/os/file.h"

/* The sequence number of a freed block, and of no other. Whoever changes it owns the block. */
#define FREE_SEQUENCE UINT64_MAX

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

static struct lapse_block live_header(uint64_t stream_id, enum lapse_block_kind kind, uint32_t bytes)
{
    return (
        struct lapse_block){ .kind = kind, .live = 1, .stream = stream_id, .size = bytes - sizeof(struct lapse_block) };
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
    return write_header(descriptor, live_header(stream_id, kind, bytes), *offset);
}

bool lapse_append_next_header(int descriptor, uint64_t *offset, struct lapse_block *header)
{
    for (; lapse_os_read_at(descriptor, header, sizeof *header, *offset); *offset += LAPSE_BLOCK_ALIGNMENT)
        if (lapse_block_header_is_sound(header))
            return true;
    return false;
}

int lapse_append_free(int descriptor, uint64_t offset, uint32_t size)
{
    struct lapse_block header = { .kind = LAPSE_BLOCK_PADDING, .live = 1, .size = size };
    int error = write_header(descriptor, header, offset);
    /* This comes last, or the rest of the header could overwrite its next owner's. */
    struct lapse_os_bytes sequence = { &(uint64_t){ FREE_SEQUENCE }, sizeof header.sequence };
    return error
               ?: lapse_os_write_at(descriptor, sequence, (struct lapse_os_bytes){ 0 },
                                    offset + offsetof(struct lapse_block, sequence), &(uint64_t){ 0 });
}

static bool claim(int descriptor, uint64_t offset)
{
    struct lapse_block *mapped = lapse_os_file_map(descriptor, offset, sizeof *mapped);
    bool is_claimed = mapped && __atomic_compare_exchange_n(&mapped->sequence, &(uint64_t){ FREE_SEQUENCE }, 0, false,
                                                            __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    lapse_os_file_unmap(mapped, sizeof *mapped);
    return is_claimed;
}

bool lapse_append_reuse(int descriptor, uint64_t stream_id, enum lapse_block_kind kind, uint32_t bytes,
                        uint64_t *offset)
{
    struct lapse_block found, header = live_header(stream_id, kind, bytes);
    for (; lapse_append_next_header(descriptor, offset, &found);
         *offset += lapse_block_aligned(sizeof found + found.size))
        if (found.sequence == FREE_SEQUENCE && found.size == header.size && claim(descriptor, *offset))
            return lapse_os_write_zeros_at(descriptor, header.size, *offset + sizeof header) == 0 &&
                   write_header(descriptor, header, *offset) == 0;
    return false;
}
