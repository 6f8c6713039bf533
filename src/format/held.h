/* What --min-duration adds to the format.
 *
 * A live block of events may *hold* records past its `length`: the begins of calls that are still too short to keep.
 * Its writer takes one back if the call ends in time, and so may overwrite it. Nothing below `length` ever changes, so
 * a reader that ignores held records is never misled, but lacks the newest of the open calls.
 *
 * While such a block has LAPSE_BLOCK_HOLDS, its `last_ticks` is the number of take-backs so far, above the length with
 * the held records. A copy of those records is sound if that number is the same before and after it was made. */
#ifndef LAPSE_FORMAT_HELD_H
#define LAPSE_FORMAT_HELD_H

#include "format/format.h"

#include <stdbool.h>

LAPSE_INLINE uint64_t lapse_held_word(uint32_t take_backs, uint32_t length)
{
    return (uint64_t)take_backs << 32 | length;
}

LAPSE_INLINE bool lapse_block_holds(const struct lapse_block *block)
{
    uint32_t kept = LAPSE_BLOCK_HOLDS | LAPSE_BLOCK_TIMED | LAPSE_BLOCK_CHECKED;
    return block->live && block->kind == LAPSE_BLOCK_EVENTS && (block->flags & kept) == LAPSE_BLOCK_HOLDS;
}

/* The length with any held records. */
LAPSE_INLINE uint32_t lapse_block_held_length(const struct lapse_block *block)
{
    uint32_t length = (uint32_t)block->last_ticks;
    return lapse_block_holds(block) && length > block->length && length <= block->size ? length : block->length;
}

/* Makes `header` describe a copy of its block's content. It was read before that was copied, up to its held length,
 * and `after` was read afterwards. For a block that nobody is writing, they are the same. */
LAPSE_INLINE void lapse_block_keep_held(struct lapse_block *header, const struct lapse_block *after)
{
    if (!lapse_block_holds(header))
        return;
    if (lapse_block_holds(after) && after->last_ticks >> 32 == header->last_ticks >> 32)
        header->length = lapse_block_held_length(header);
    header->flags &= ~(uint32_t)LAPSE_BLOCK_HOLDS;
    header->last_ticks = 0;
}

#endif
