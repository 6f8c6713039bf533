/* The pool is a few slots that each hold one spare block, which is taken and put back with an atomic exchange. */
#include "runtime/support/scratch.h"

#include "format/utf8.h"
#include "runtime/os/memory.h"

enum { SLOT_BITS = 6, SLOTS = 1 << SLOT_BITS, BLOCK_BYTES = 1 << 20 };

#if __STDC_HOSTED__
/* The search starts from a hash of the stack's address, so that threads seldom share a cache line. */
static char **pool_slot(const struct lapse_scratch *scratch, unsigned step)
{
    static struct {
        _Alignas(64) char *spare;
    } pool[SLOTS];
    uint32_t first = (uint32_t)((uintptr_t)scratch >> 16) * 0x9E3779B1U >> (32 - SLOT_BITS);
    return &pool[(first + step) % SLOTS].spare;
}

void lapse_scratch_return_block(struct lapse_scratch *scratch)
{
    for (unsigned step = 0; scratch->block_bytes == BLOCK_BYTES && step < SLOTS; step++) {
        char *none = NULL;
        /* Release, paired with the acquire below: the next borrower's writes come after ours. */
        if (__atomic_compare_exchange_n(pool_slot(scratch, step), &none, scratch->block, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
            return;
    }
    lapse_os_unmap(scratch->block, scratch->block_bytes);
}

/* The first request leaves at least half a block for later ones, if need be by mapping an outsize block. */
static void *reserve_in_block(struct lapse_scratch *scratch, size_t bytes)
{
    if (!scratch->block) {
        scratch->block_used = 0;
        scratch->block_bytes = BLOCK_BYTES + (bytes > BLOCK_BYTES / 2 ? bytes : 0);
        for (unsigned step = 0; !scratch->block && scratch->block_bytes == BLOCK_BYTES && step < SLOTS; step++)
            if (__atomic_load_n(pool_slot(scratch, step), __ATOMIC_RELAXED))
                scratch->block = __atomic_exchange_n(pool_slot(scratch, step), NULL, __ATOMIC_ACQUIRE);
        if (!scratch->block)
            scratch->block = lapse_os_map(scratch->block_bytes);
    }
    if (!scratch->block || bytes > scratch->block_bytes - scratch->block_used)
        return NULL;
    scratch->block_used += bytes;
    return scratch->block + scratch->block_used - bytes;
}
#else
#define reserve_in_block(scratch, bytes) NULL
#endif

void *lapse_scratch_reserve(struct lapse_scratch *scratch, size_t bytes)
{
    bytes += -bytes % 8;
    if (bytes > sizeof scratch->local - scratch->local_used)
        return reserve_in_block(scratch, bytes);
    scratch->local_used += bytes;
    return scratch->local + scratch->local_used - bytes;
}

struct lapse_builder lapse_scratch_builder(struct lapse_scratch *scratch, size_t bytes)
{
    char *text = lapse_scratch_reserve(scratch, bytes);
    if (!text) {
        bytes = sizeof scratch->local - scratch->local_used;
        text = lapse_scratch_reserve(scratch, bytes);
    }
    return (struct lapse_builder){ .text = text, .capacity = bytes };
}

const char *lapse_scratch_narrow(struct lapse_scratch *scratch, const wchar_t *wide)
{
    if (!wide)
        return NULL;
    /* The conversion stops unless the longest character would fit, and then adds a terminator. */
    size_t bytes = LAPSE_MAX_UTF8_BYTES + 1;
    for (const wchar_t *next = wide; *next; next++)
        bytes += (uint32_t)*next < 0x80 ? 1 : LAPSE_MAX_UTF8_BYTES;
    struct lapse_builder room = lapse_scratch_builder(scratch, bytes);
    if (!room.text || !room.capacity)
        return "";
    lapse_utf8_from_wide(room.text, room.capacity, wide);
    return room.text;
}
